"""Type names for the package's annotations."""

from collections.abc import Callable
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
#: Anything that holds rows of numbers: an array, a list, a data frame or a sparse matrix.
MatrixLike: TypeAlias = Any
#: A checked array or CSR matrix, which the core reads in place.
Matrix: TypeAlias = Any
#: Keywords, or the stored state of an object.
Fields: TypeAlias = dict[str, Any]
#: The name of a metric or kernel, or a function of two rows.
Measure: TypeAlias = str | Callable[..., float]
#: None, an integer or a ``numpy.random.RandomState``.
Seed: TypeAlias = Any
#: The number of threads, a listener for the phase and its finished share, and one for warnings.
Context: TypeAlias = tuple[int, Callable[[str, float], None], Callable[[str], None]]
