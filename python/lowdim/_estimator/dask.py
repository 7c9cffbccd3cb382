"""Work on the row blocks of a Dask array. Only summaries and landmark rows reach the client."""

from collections.abc import Callable
from functools import reduce
from importlib import import_module
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._runtime.progress import ONE_THREAD
from .input import as_matrix, float_type, is_sparse
from .types import Array, Context, Matrix


def is_array(X: Any) -> bool:
    """Whether a Dask collection is a plain array, and not a data frame or an xarray."""
    return hasattr(X, "to_delayed") and hasattr(X, "chunks")


def labels_of(X: Any) -> Any:
    """A stand-in without rows, which has the collection's count and names of features."""
    cols = by_rows(X).shape[1]
    return X._meta if hasattr(X, "columns") else np.empty((0, cols))


def by_rows(X: Any) -> Any:
    """A Dask array, a data frame or a chunked xarray, as an array with whole rows in each block."""
    if getattr(X, "ndim", 2) != 2:
        raise ValueError(f"Expected a 2D array, but the Dask array has {X.ndim} dimensions.")
    if hasattr(X, "columns"):
        plain = all(isinstance(dtype, np.dtype) for dtype in X.dtypes)
        X = (X if plain else X.astype(np.float64)).to_dask_array()
    elif hasattr(X, "dims") and hasattr(X, "variable"):
        X = X.data
    if not is_array(X):
        raise TypeError(f"Expected an array or a data frame, not a {type(X).__name__}.")
    if X.numblocks[1] > 1:
        X = X.map_blocks(_joinable, meta=X._meta)
    return X.rechunk({1: -1})


def _joinable(block: Any) -> Any:
    """Not every sparse format can be cut and joined."""
    return (
        as_matrix(block, ensure_min_samples=0, ensure_min_features=0) if is_sparse(block) else block
    )


def _delayed(value: Any) -> Any:
    """A function to call later, or a large argument that the graph should hold only once."""
    return import_module("dask").delayed(value, traverse=False)


def reduce_blocks(
    X: Any, each: Callable[..., Any], join: Callable[[Any, Any], Any], *shared: Any
) -> Any:
    """``each(block, *shared)`` for the blocks with rows, joined in a fixed tree on the workers."""
    arguments = [_delayed(value) for value in shared]
    parts = [_delayed(_unless_empty)(each, block, *arguments) for block in X.to_delayed().ravel()]
    while len(parts) > 1:
        parts = [_delayed(_join_all)(join, *parts[i : i + 4]) for i in range(0, len(parts), 4)]
    if (result := parts[0].compute()) is None:
        raise ValueError("The Dask array has 0 samples.")
    return result


def _unless_empty(each: Callable[..., Any], block: Any, *shared: Any) -> Any:
    return each(as_matrix(block), *shared) if block.shape[0] else None


def _join_all(join: Callable[[Any, Any], Any], *parts: Any) -> Any:
    present = [part for part in parts if part is not None]
    return reduce(join, present) if present else None


def with_known_rows(X: Any) -> Any:
    return X.copy().compute_chunk_sizes() if np.isnan(X.shape[0]) else X


def _rows_of_block(block: Any, rows: Array) -> Matrix:
    return as_matrix(block)[rows]


def take_rows(X: Any, rows: Array) -> Matrix:
    """Some rows, ascending, of an array whose chunk sizes are known."""
    starts = np.cumsum([0, *X.chunks[0]])
    groups = np.split(rows, np.searchsorted(rows, starts[1:-1]))
    blocks = zip(X.to_delayed().ravel(), groups, starts[:-1], strict=True)
    parts = import_module("dask").compute(
        *(_delayed(_rows_of_block)(block, own - start) for block, own, start in blocks if len(own))
    )
    return as_matrix(sp.vstack(parts) if sp.issparse(parts[0]) else np.vstack(parts))


def map_rows(
    X: Any,
    function: Callable[[Any, Matrix, Context], Array],
    model: Any,
    width: int,
    dtype: Any = None,
    sparse: bool = False,
) -> Any:
    """The lazy array of ``function(model, block, context)``."""
    meta = _no_rows(width, dtype or float_type(X), sparse)
    return X.map_blocks(
        _map_block,
        function,
        _delayed(model),
        width,
        meta.dtype,
        sparse,
        chunks=(X.chunks[0], (width,)),
        meta=meta,
    )


def _map_block(
    block: Any,
    function: Callable[..., Matrix],
    model: Any,
    width: int,
    dtype: Any,
    sparse: bool = False,
) -> Matrix:
    """Stored task graphs call this, so its arguments must keep their meaning."""
    if block.shape[0] == 0:
        return _no_rows(width, dtype, sparse)
    result = function(model, as_matrix(block), ONE_THREAD)
    # SciPy's conversion would sort a graph's rows by column.
    return result if sparse else result.astype(dtype, copy=False)


def _no_rows(width: int, dtype: Any, sparse: bool) -> Matrix:
    return sp.csr_matrix((0, width), dtype=dtype) if sparse else np.empty((0, width), dtype)
