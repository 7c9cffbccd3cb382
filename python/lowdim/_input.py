"""Turns what users pass into arrays that the core reads in place. The core checks the values."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from ._types import Array, Matrix, MatrixLike

_CONVERSION = {
    "accept_sparse": "csr",
    "dtype": [np.dtype(code) for code in ("f8", "f4", "f2", "u1", "i1", "u2", "i2", "i4", "i8")],
    "ensure_all_finite": False,
}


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


def as_matrix(X: MatrixLike, name: str = "X", **conversion: Any) -> Matrix:
    return _readable(check_array(X, input_name=name, **_CONVERSION | conversion))


def as_optional_matrix(X: MatrixLike | None, name: str) -> Matrix | None:
    return None if X is None else as_matrix(X, name)


def as_samples(estimator: Any, X: MatrixLike, *, reset: bool) -> Matrix:
    """As `as_matrix`, and sets or checks the estimator's count and names of features."""
    return _readable(validate_data(estimator, X, reset=reset, **_CONVERSION))


def float_type(X: Matrix) -> type[np.floating[Any]]:
    """The type of the results for this input."""
    return np.float32 if X.dtype == np.float32 else np.float64


def like(X: Matrix, result: Array) -> Array:
    """A result in the precision of the input. Values beyond float32's range stay in float64."""
    if result.dtype == np.float64 and X.dtype == np.float32 and result.size:
        largest = max(result.max(), -result.min())
        if np.isfinite(largest) and (largest > 1e38 or 0 < largest < 1e-30):
            return result
    return result.astype(float_type(X), copy=False)
