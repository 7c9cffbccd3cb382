"""The neighbour index, and the searches that keep none."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from .._estimator.input import as_matrix, as_optional_matrix, like
from .._estimator.measures import describe_metric, with_function
from .._estimator.rules import RADIUS, one_of, whole
from .._estimator.types import Array, Fields, Matrix, MatrixLike, Measure
from .._runtime.dispatch import core
from .._runtime.progress import running


def knn(
    X: MatrixLike,
    n_neighbors: int,
    *,
    queries: MatrixLike | None = None,
    metric: Measure = "euclidean",
    n_jobs: int | None = None,
    **metric_params: Any,
) -> tuple[Array, Array]:
    """Return the distances and the indices of each query's nearest rows of `X`.

    `metric` is any scikit-learn metric, "precomputed", or a function of two rows; other keywords go
    to it.
    """
    X = as_matrix(X)
    return NeighborIndex(X, describe_metric(X, metric, metric_params), n_jobs).kneighbors(
        queries, n_neighbors
    )


def radius_neighbors(
    X: MatrixLike,
    radius: float,
    *,
    queries: MatrixLike | None = None,
    metric: Measure = "euclidean",
    n_jobs: int | None = None,
    **metric_params: Any,
) -> tuple[Array, Array]:
    """Return the distances and the indices of the rows of `X` within `radius` of each query.

    Each is an array that holds one array per query. `metric` is as in `knn`.
    """
    X = as_matrix(X)
    return NeighborIndex(X, describe_metric(X, metric, metric_params), n_jobs).radius_neighbors(
        queries, radius
    )


class NeighborIndex:
    """The `nbrs_` of a fitted estimator, with the queries of scikit-learn's `NearestNeighbors`."""

    def __init__(self, X: Matrix, settings: Fields, n_jobs: int | None) -> None:
        self._rows, self._settings, self.n_jobs = X, settings, n_jobs
        self.n_neighbors, self.radius = settings.get("n_neighbors"), settings.get("radius")
        self.n_samples_fit_, self.n_features_in_ = X.shape

    def kneighbors(
        self,
        X: MatrixLike | None = None,
        n_neighbors: int | None = None,
        return_distance: bool = True,
    ) -> Any:
        """Return the distances and indices of the nearest training rows, or the indices alone."""
        k: Any = self.n_neighbors if n_neighbors is None else n_neighbors
        whole(1).check("n_neighbors", k)
        distances, indices = self._search(core.knn, X, k)
        indices = indices.astype(np.intp)
        return (like(self._rows, distances), indices) if return_distance else indices

    def radius_neighbors(
        self, X: MatrixLike | None = None, radius: float | None = None, return_distance: bool = True
    ) -> Any:
        """As `kneighbors`, for the training rows within `radius`: one array per row of `X`."""
        graph = self.radius_neighbors_graph(X, radius, "distance")
        distances, indices = (
            np.fromiter(np.split(values, graph.indptr[1:-1]), dtype=object)
            for values in (graph.data, graph.indices.astype(np.intp))
        )
        return (distances, indices) if return_distance else indices

    def kneighbors_graph(
        self,
        X: MatrixLike | None = None,
        n_neighbors: int | None = None,
        mode: str = "connectivity",
    ) -> Any:
        """Return `kneighbors` as a CSR matrix of ones, or with ``mode="distance"`` of distances."""
        distances, indices = self.kneighbors(X, n_neighbors)
        starts = np.arange(len(indices) + 1) * indices.shape[1]
        return self._graph(distances.ravel(), indices.ravel(), starts, mode)

    def radius_neighbors_graph(
        self, X: MatrixLike | None = None, radius: float | None = None, mode: str = "connectivity"
    ) -> Any:
        """Return `radius_neighbors` as a CSR matrix, with the modes of `kneighbors_graph`."""
        radius = self.radius if radius is None else radius
        RADIUS.check("radius", radius)
        distances, indices, starts = self._search(core.radius_neighbors, X, radius)
        return self._graph(like(self._rows, distances), indices, starts, mode)

    def _search(self, function: Any, queries: MatrixLike | None, size: Any) -> Any:
        queries = as_optional_matrix(queries, "queries")
        with running("neighbors", self.n_jobs) as context:
            return function(self._rows, queries, size, with_function(self._settings), context)

    def _graph(self, distances: Array, indices: Array, starts: Array, mode: str) -> Any:
        one_of("connectivity", "distance").check("mode", mode)
        values = distances if mode == "distance" else np.ones_like(distances)
        return sp.csr_matrix((values, indices, starts), (len(starts) - 1, self.n_samples_fit_))
