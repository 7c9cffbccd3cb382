"""Plots of how well embeddings keep the data."""

from collections.abc import Mapping
from time import perf_counter
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from sklearn.base import clone

from .._estimator.input import as_matrix
from .._estimator.rules import whole
from .._estimator.types import Array, MatrixLike, Measure
from ..metrics import trustworthiness
from ..pairwise import distance_matrix
from ._grid import grid
from ._scatter import embedding


def shepard(
    X: MatrixLike,
    Y: MatrixLike,
    *,
    metric: Measure = "euclidean",
    max_rows: int = 200,
    ax: Axes | None = None,
) -> Axes:
    """Plot the distances in `Y` against those in `X`, among a fixed sample of `max_rows` rows."""
    whole(2).check("max_rows", max_rows)
    X, Y = as_matrix(X), as_matrix(Y, "Y")
    if X.shape[0] != Y.shape[0]:
        raise ValueError(f"Y has {Y.shape[0]} rows, but X has {X.shape[0]}.")
    rows = np.random.default_rng(0).permutation(X.shape[0])[:max_rows]
    pairs = np.triu_indices(len(rows), 1)
    given = (
        X[np.ix_(rows, rows)]
        if metric == "precomputed"
        else distance_matrix(X[rows], metric=metric)
    )
    ax = ax or grid(None, 1, 1, (5, 4.8))[0, 0]
    ax.scatter(
        given[pairs],
        distance_matrix(Y[rows])[pairs],
        s=4,
        linewidths=0,
        alpha=min(1, 40 / len(rows)),
    )
    ax.axline((0, 0), slope=1, color="0.3", linewidth=1)
    ax.set(xlabel="distance in the data", ylabel="distance in the embedding")
    return ax


def compare(estimators: Any, X: MatrixLike, color: Any = None, *, axes: Any = None) -> Array:
    """Fit a copy of each estimator to `X`, and show the embeddings with time and trustworthiness.

    `estimators` is a list, or a dict from titles to estimators.
    """
    named = (
        list(estimators.items())
        if isinstance(estimators, Mapping)
        else [(type(e).__name__, e) for e in estimators]
    )
    axes = grid(axes, 1, len(named), (3.2, 3.4))[0]
    for ax, (name, estimator) in zip(axes, named, strict=True):
        start = perf_counter()
        Y = clone(estimator).fit_transform(X)
        seconds = perf_counter() - start
        metric = (
            "precomputed" if getattr(estimator, "metric", None) == "precomputed" else "euclidean"
        )
        score = trustworthiness(X, Y, n_neighbors=min(5, (len(Y) - 1) // 2), metric=metric)
        embedding(Y, color, title=str(name), legend=ax is axes[-1], ax=ax)
        ax.set_xlabel(f"{seconds:.2g} s, trustworthiness {score:.3f}")
    return axes
