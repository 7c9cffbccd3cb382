"""Scores for an embedding of the rows of `X`, in memory linear in the number of rows.

`metric` applies to `X`, and may be any scikit-learn metric, "precomputed", or a function of two
rows. `n_jobs` is the most threads to use.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._estimator.input import as_matrix
from ._estimator.measures import describe_metric
from ._estimator.rules import FLAG, whole
from ._estimator.types import MatrixLike, Measure
from ._runtime.dispatch import core
from ._runtime.progress import running

__all__ = ["continuity", "neighbor_recall", "residual_variance", "stress", "trustworthiness"]


def _score(
    function: Callable[..., float],
    X: MatrixLike,
    Y: MatrixLike,
    metric: Measure,
    n_jobs: int | None,
    *settings: Any,
) -> float:
    X, Y = as_matrix(X), as_matrix(Y, "X_embedded")
    with running(function.__name__, n_jobs) as context:
        return np.float64(function(X, Y, *settings, describe_metric(X, metric), context))


def trustworthiness(
    X: MatrixLike,
    X_embedded: MatrixLike,
    *,
    n_neighbors: int = 5,
    metric: Measure = "euclidean",
    n_jobs: int | None = None,
) -> float:
    """Return up to 1 for how near in the data each row's neighbours in the embedding are."""
    whole(1).check("n_neighbors", n_neighbors)
    return _score(core.trustworthiness, X, X_embedded, metric, n_jobs, n_neighbors)


def continuity(
    X: MatrixLike,
    X_embedded: MatrixLike,
    *,
    n_neighbors: int = 5,
    metric: Measure = "euclidean",
    n_jobs: int | None = None,
) -> float:
    """Return up to 1 for how near in the embedding each row's neighbours in the data are."""
    whole(1).check("n_neighbors", n_neighbors)
    return _score(core.continuity, X, X_embedded, metric, n_jobs, n_neighbors)


def neighbor_recall(
    X: MatrixLike,
    X_embedded: MatrixLike,
    *,
    n_neighbors: int = 10,
    metric: Measure = "euclidean",
    n_jobs: int | None = None,
) -> float:
    """Return the share of each row's neighbours in the data that stay so in the embedding."""
    whole(1).check("n_neighbors", n_neighbors)
    return _score(core.neighbor_recall, X, X_embedded, metric, n_jobs, n_neighbors)


def stress(
    X: MatrixLike,
    X_embedded: MatrixLike,
    *,
    rescale: bool = False,
    metric: Measure = "euclidean",
    n_jobs: int | None = None,
) -> float:
    """Return the root of the distances' squared error over the data's squared distances.

    With `rescale`, the embedding is first given the size that fits best.
    """
    FLAG.check("rescale", rescale)
    return _score(core.stress, X, X_embedded, metric, n_jobs, rescale)


def residual_variance(
    X: MatrixLike,
    X_embedded: MatrixLike,
    *,
    metric: Measure = "euclidean",
    n_jobs: int | None = None,
) -> float:
    """Return 1 - r^2, for the correlation r between the data's and the embedding's distances."""
    return _score(core.residual_variance, X, X_embedded, metric, n_jobs)
