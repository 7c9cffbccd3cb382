"""Summaries of a Dask array's rows, by a route that the workers' memory allows."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from .._runtime.dispatch import core
from .._runtime.progress import ONE_THREAD
from .dask import reduce_blocks
from .input import as_matrix
from .types import Array, Context, Fields, Matrix

#: A task joins four results and copies each on its way into the core, finished ones wait beside it,
#: and the worker needs room for itself and its blocks.
_RESULTS_PER_THREAD = 24
#: A factor grows to twice a scatter matrix's size, and its QR takes a copy.
_FACTOR_SIZE = 4


def _largest_result() -> float:
    """The bytes that one task's result may take."""
    memory = core.available_memory() / (os.cpu_count() or 1)
    if "distributed" in sys.modules:
        with suppress(ValueError):  # There is no client.
            workers = sys.modules["distributed"].get_client().scheduler_info()["workers"].values()
            shares = [w["memory_limit"] / w["nthreads"] for w in workers if w["memory_limit"]]
            memory = min(shares, default=memory)
    return memory / _RESULTS_PER_THREAD


def merge(a: core.Summary, b: core.Summary) -> core.Summary:
    return a.merged(b, ONE_THREAD)


def _summarize_block(block: Matrix, empty: core.Summary) -> core.Summary:
    return empty.with_rows(block, ONE_THREAD)


def summarize(X: Any, empty: core.Summary) -> core.Summary:
    """The summary of all the rows in the form of `empty`, joined on the workers."""
    return reduce_blocks(X, _summarize_block, merge, empty)


def _scatter_columns(block: Matrix, mean: Array, first: int, count: int) -> Array:
    return core.scatter_times(block, mean, np.eye(len(mean), count, -first), ONE_THREAD)


def scatter_summary(X: Any) -> core.Summary:
    """In one pass; or, if the workers cannot hold such matrices, in a pass per panel of columns."""
    cols = X.shape[1]
    width = max(int(min(_largest_result() / (8 * cols), cols)), 1)
    if width == cols:
        return summarize(X, core.Summary(form="scatter"))
    core.require_memory(8.0 * cols**2, "The scatter matrix", "")
    moments = summarize(X, core.Summary(form="moments"))
    scatter = np.empty((cols, cols))
    for first in range(0, cols, width):
        count = min(width, cols - first)
        scatter[:, first : first + count] = reduce_blocks(
            X, _scatter_columns, np.add, moments.mean, first, count
        )
    return moments.replace(form="scatter", matrix=scatter)


def factor_summary(X: Any, context: Context) -> core.Summary:
    """A factor cannot be made in panels, so the client takes it on if the workers are too small."""
    summary = core.Summary(form="factor")
    if _FACTOR_SIZE * 8 * X.shape[1] ** 2 <= _largest_result():
        return summarize(X, summary)
    for lazy in X.to_delayed().ravel():
        if (block := lazy.compute()).shape[0]:
            summary = summary.with_rows(as_matrix(block), context)
    return summary


def _pass_over_block(block: Matrix, name: str, mean: Array, vectors: Array) -> Any:
    return getattr(core, name)(block, mean, vectors, ONE_THREAD)


def _stack(a: Array, b: Array) -> Array:
    return np.vstack([a, b])


def first_summary(X: Any, solver: str, context: Context) -> core.Summary:
    """The summary that PCA starts from."""
    form = core.first_summary_form(X.shape[1], solver)
    if form == "scatter":
        return scatter_summary(X)
    return factor_summary(X, context) if form == "factor" else summarize(X, core.Summary(form=form))


def pca_of_blocks(
    X: Any,
    first: core.Summary,
    options: core.PcaOptions,
    context: Context,
    adapt: Callable[[core.Summary], core.Summary] = lambda summary: summary,
) -> core.PcaModel:
    """PCA from that summary, as `adapt` changes it. The core asks for any further passes."""
    first = adapt(first)
    joins: Fields = {"scatter_times": np.add, "factor_times": _stack, "scatter_outside": np.add}
    scatter, factor, outside = (
        partial(reduce_blocks, X, _pass_over_block, join, name, first.mean)
        for name, join in joins.items()
    )

    def exact_summary() -> core.Summary:
        return adapt(factor_summary(X, context))

    return core.pca_of_blocks(first, scatter, factor, outside, exact_summary, options, context)


def truncated_svd_of_blocks(
    X: Any, options: core.TruncatedSvdOptions, context: Context
) -> core.TruncatedSvdModel:
    first = first_summary(X, options.solver, context)
    axes = pca_of_blocks(X, first, core.axes_options(options, first), context, core.about_origin)
    scatter = reduce_blocks(
        X, _pass_over_block, np.add, "scatter_along", first.mean, axes.components
    )
    return core.model_of_axes(axes, first, scatter)
