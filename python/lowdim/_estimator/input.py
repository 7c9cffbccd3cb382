"""Turns what users pass into arrays that the core reads in place. The core checks the values."""

import sys
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn import get_config
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from .._runtime.dispatch import core
from .types import Array, Matrix, MatrixLike

_READABLE = [np.dtype(code) for code in ("f8", "f4", "f2", "u1", "i1", "u2", "i2", "i4", "i8")]
_CONVERSION = {"accept_sparse": "csr", "dtype": _READABLE, "ensure_all_finite": False}
#: So few rows cost nothing to convert twice, if the quick way does not suit their types.
_SHORT_FRAME = 64
#: Beyond these, float32 would overflow, or lose the digits of the smaller values in an array.
_FLOAT32_RANGE = (1e-30, 1e38)


def is_dask(X: object) -> bool:
    """Without importing Dask, which is optional."""
    return "dask" in sys.modules and sys.modules["dask"].is_dask_collection(X)


def is_sparse(X: object) -> bool:
    """SciPy's matrices, and the arrays of the package `sparse`."""
    return sp.issparse(X) or hasattr(X, "to_scipy_sparse")


def _check_indices(X: Matrix) -> None:
    """SciPy's conversions trust the index arrays, and it checks them only in a new wrapper."""
    try:
        if X.format in ("csr", "csc", "bsr"):
            type(X)((X.data, X.indices, X.indptr), X.shape).check_format(full_check=True)
        elif X.format == "coo" and X.ndim == 2:
            sp.coo_array((X.data, (X.row, X.col)), X.shape)
    except ValueError as error:
        raise ValueError(f"The sparse matrix has indices outside its shape: {error}") from None


def _plain(X: MatrixLike) -> MatrixLike:
    """Takes apart the containers that scikit-learn's conversion would misread."""
    if is_dask(X):
        X = X.compute()
    if is_sparse(X):
        X = X if sp.issparse(X) else X.to_scipy_sparse()
        _check_indices(X)
        return X
    if isinstance(X, list | tuple) and any(map(np.ma.isMaskedArray, X)):
        X = np.ma.array(X)
    if np.ma.isMaskedArray(X):
        return np.where(X.mask, np.nan, X.data) if X.mask.any() else X.data
    return X


def _readable(X: Matrix) -> Matrix:
    if not sp.issparse(X):
        return X if X.flags.aligned and X.dtype.isnative else X.astype(float_type(X))
    # A new wrapper, because SciPy remembers the answer even if the arrays have changed since.
    if (
        X.dtype.kind == "f"
        and sp.csr_array((X.data, X.indices, X.indptr), X.shape).has_canonical_format
    ):
        return X
    X = sp.csr_array((X.data.astype(float_type(X)), X.indices.copy(), X.indptr.copy()), X.shape)
    X.sum_duplicates()
    return X


def _is_ready(X: MatrixLike) -> bool:
    """Whether there is nothing to convert. scikit-learn's checks take longer than placing a row."""
    if type(X) is np.ndarray:
        return X.ndim == 2 and X.size > 0 and X.dtype in _READABLE and X.flags.aligned
    if type(X) not in (sp.csr_array, sp.csr_matrix) or X.dtype not in (np.float64, np.float32):
        return False
    return X.ndim == 2 and all(X.shape) and len(X.data) == len(X.indices) and core.is_readable(X)


def _values_of_short_frame(X: MatrixLike) -> Array | None:
    """scikit-learn converts a pandas frame column by column, which only many rows repay."""
    is_short = hasattr(X, "iloc") and X.ndim == 2 and len(X) <= _SHORT_FRAME
    return values if is_short and _is_ready(values := X.to_numpy()) else None


def as_vector(values: Any, name: str) -> Array:
    vector = np.asarray(values, dtype=np.float64)
    if vector.ndim != 1:
        raise ValueError(f"{name} must have one dimension, not the shape {vector.shape}.")
    return vector


def as_matrix(X: MatrixLike, name: str = "X", **conversion: Any) -> Matrix:
    if _is_ready(X):
        return X
    return _readable(check_array(_plain(X), input_name=name, **_CONVERSION | conversion))


def as_optional_matrix(X: MatrixLike | None, name: str) -> Matrix | None:
    return None if X is None else as_matrix(X, name)


def as_samples(estimator: Any, X: MatrixLike, *, reset: bool) -> Matrix:
    """As `as_matrix`, and sets or checks the estimator's count and names of features."""
    unnamed = not reset and "feature_names_in_" not in vars(estimator)
    if _is_ready(X):
        if not unnamed or X.shape[1] != vars(estimator).get("n_features_in_"):
            check_labels(estimator, X, reset=reset)
        return X
    if not reset and not is_dask(X) and (values := _values_of_short_frame(X)) is not None:
        check_labels(estimator, X, reset=False)
        return values
    return _readable(validate_data(estimator, _plain(X), reset=reset, **_CONVERSION))


def check_labels(estimator: Any, X: MatrixLike, *, reset: bool) -> None:
    """Only sets or checks the estimator's count and names of features."""
    validate_data(estimator, X, reset=reset, skip_check_array=True)


def own_copy(X: Matrix) -> Matrix:
    """A copy for a model to keep, whatever becomes of the caller's array or file."""
    arrays = (X.data, X.indices, X.indptr) if sp.issparse(X) else (X,)
    size = float(sum(array.nbytes for array in arrays))
    core.require_memory(size, "The model's copy of its rows", "Fit on a sample, or on landmarks.")
    return X.copy() if sp.issparse(X) else np.array(X, order="C")


def as_csr(values: Array, indices: Array, starts: Array, cols: int) -> Matrix:
    """A sparse result, of the class that scikit-learn is set to give."""
    matrix = sp.csr_matrix((values, indices, starts), (len(starts) - 1, cols))
    return sp.csr_array(matrix) if get_config().get("sparse_interface") == "sparray" else matrix


def float_type(X: Matrix) -> type[np.floating[Any]]:
    """The type of the results for this input."""
    return np.float32 if X.dtype == np.float32 else np.float64


def like(X: Matrix, result: Array) -> Array:
    """A result in the precision of the input. Values beyond float32's range stay in float64."""
    if result.dtype == np.float64 and X.dtype == np.float32 and result.size:
        largest = max(result.max(), -result.min())
        if (
            np.isfinite(largest)
            and largest > 0
            and not _FLOAT32_RANGE[0] <= largest <= _FLOAT32_RANGE[1]
        ):
            return result
    return result.astype(float_type(X), copy=False)
