"""Work on the row blocks of a Dask array. Only summaries and landmark rows reach the client."""

import sys
from collections.abc import Callable
from functools import reduce
from importlib import import_module
from typing import Any

import numpy as np
import scipy.sparse as sp

from ._dispatch import core
from ._input import as_matrix, float_type
from ._types import Array, Context, Fields, Matrix

#: Dask runs a task on each of a worker's threads already.
ONE_THREAD: Context = (1, lambda phase, fraction: None)


def is_dask(X: object) -> bool:
    """Without importing Dask, which is optional."""
    return "dask" in sys.modules and sys.modules["dask"].is_dask_collection(X)


def by_rows(X: Any) -> Any:
    """The array with all its columns in each block."""
    if not hasattr(X, "chunks"):
        raise TypeError("Pass a Dask array. For a data frame, call its to_dask_array().")
    if X.ndim != 2:
        raise ValueError(f"Expected a 2D array, but the Dask array has {X.ndim} dimensions.")
    return X.rechunk({1: -1})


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


def merge(a: Fields, b: Fields) -> Fields:
    return core.merged(a, b, ONE_THREAD)


def _summarize_block(block: Matrix, empty: Fields) -> Fields:
    return core.with_rows(empty, block, ONE_THREAD)


def summarize(X: Any, empty: Fields) -> Fields:
    """The summary of all the rows, in the form of `empty`."""
    return reduce_blocks(X, _summarize_block, merge, empty)


def _scatter_times_block(block: Matrix, mean: Array, vectors: Array) -> Array:
    return core.scatter_times(block, mean, vectors, ONE_THREAD)


def scatter_times(X: Any, mean: Array, vectors: Array) -> Array:
    return reduce_blocks(X, _scatter_times_block, np.add, mean, vectors)


def with_known_rows(X: Any) -> Any:
    return X.copy().compute_chunk_sizes() if np.isnan(X.shape[0]) else X


def take_rows(X: Any, rows: Array) -> Matrix:
    """Some rows, ascending, of an array whose chunk sizes are known."""
    starts = np.cumsum([0, *X.chunks[0]])
    groups = np.split(rows, np.searchsorted(rows, starts[1:-1]))
    blocks = zip(X.to_delayed().ravel(), groups, starts[:-1], strict=True)
    parts = import_module("dask").compute(
        *(block[own - start] for block, own, start in blocks if len(own))
    )
    return as_matrix(sp.vstack(parts) if sp.issparse(parts[0]) else np.vstack(parts))


def map_rows(
    X: Any,
    function: Callable[[Any, Matrix, Context], Array],
    model: Any,
    width: int,
    dtype: Any = None,
) -> Any:
    """The lazy array of ``function(model, block, context)``."""
    meta = np.empty((0, width), dtype or float_type(X))
    return X.map_blocks(
        _map_block,
        function,
        _delayed(model),
        width,
        meta.dtype,
        chunks=(X.chunks[0], (width,)),
        meta=meta,
    )


def _map_block(
    block: Any, function: Callable[..., Array], model: Any, width: int, dtype: Any
) -> Array:
    if block.shape[0] == 0:
        return np.empty((0, width), dtype)
    return function(model, as_matrix(block), ONE_THREAD).astype(dtype, copy=False)
