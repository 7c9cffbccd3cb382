"""The neighbour index, and the searches that keep none."""

from typing import Any

import numpy as np

from .._estimator import stored
from .._estimator.input import (
    as_csr,
    as_matrix,
    as_optional_matrix,
    like,
    own_copy,
)
from .._estimator.measures import describe_metric
from .._estimator.rules import (
    NEIGHBOR_SEARCH,
    RADIUS,
    one_of,
    whole,
)
from .._estimator.types import Array, Fields, MatrixLike, Measure
from .._runtime.dispatch import core
from .._runtime.progress import running


def knn(
    X: MatrixLike,
    n_neighbors: int,
    *,
    queries: MatrixLike | None = None,
    metric: Measure = "euclidean",
    neighbors: str = "exact",
    n_jobs: int | None = None,
    **metric_params: Any,
) -> tuple[Array, Array]:
    """Return the distances and the indices of each query's nearest rows of `X`.

    `metric` is any scikit-learn metric, "precomputed", or a function of two rows; other keywords go
    to it. `neighbors` is as in `NeighborIndex`.
    """
    return _one_off(X, metric, metric_params, neighbors, n_jobs).kneighbors(queries, n_neighbors)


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
    return _one_off(X, metric, metric_params, "exact", n_jobs).radius_neighbors(queries, radius)


def _one_off(
    X: MatrixLike, metric: Measure, params: Fields, neighbors: str, n_jobs: int | None
) -> "NeighborIndex":
    NEIGHBOR_SEARCH.check("neighbors", neighbors)
    X = as_matrix(X)
    index = core.one_off(X, describe_metric(X, metric, params), neighbors)
    return NeighborIndex._over(index, None, None, n_jobs)


class NeighborIndex:
    """Searches among a copy of the rows of `X`, with the four queries of `NearestNeighbors`.

    The first query builds the search structure. Later ones reuse it, from any number of threads.
    `n_neighbors` and `radius` are the queries' defaults, and `metric` is as in `knn`.

    With ``neighbors="approximate"``, `kneighbors` finds 98% or more of the true neighbours, with
    their true distances, and `recall` tells how many. It stays exact where that is as fast, and
    under metrics other than the Euclidean ones, the cosine and the correlation.
    """

    def __init__(
        self,
        X: MatrixLike,
        n_neighbors: int | None = None,
        *,
        radius: float | None = None,
        metric: Measure = "euclidean",
        neighbors: str = "exact",
        n_jobs: int | None = None,
        **metric_params: Any,
    ) -> None:
        NEIGHBOR_SEARCH.check("neighbors", neighbors)
        X = as_matrix(X)
        index = core.NeighborIndex(
            rows=own_copy(X), metric=describe_metric(X, metric, metric_params), search=neighbors
        )
        with running("neighbors", n_jobs) as context:
            index.check(context)
        self._adopt(index, n_neighbors, radius, n_jobs)

    @classmethod
    def _over(
        cls,
        index: core.NeighborIndex,
        n_neighbors: int | None,
        radius: float | None,
        n_jobs: int | None,
    ) -> "NeighborIndex":
        """Shares an index of the core's, such as a model's."""
        self = object.__new__(cls)
        self._adopt(index, n_neighbors, radius, n_jobs)
        return self

    def _adopt(
        self,
        index: core.NeighborIndex,
        n_neighbors: int | None,
        radius: float | None,
        n_jobs: int | None,
    ) -> None:
        self._index = index
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.n_jobs = n_jobs
        self.n_samples_fit_, self.n_features_in_ = index.shape()

    def kneighbors(
        self,
        X: MatrixLike | None = None,
        n_neighbors: int | None = None,
        return_distance: bool = True,
    ) -> Any:
        """Return the distances and indices of the nearest training rows, or the indices alone."""
        distances, indices = self._search(self._index.nearest, X, self._count(n_neighbors))
        indices = indices.astype(np.intp)
        return (self._typed(distances), indices) if return_distance else indices

    def recall(self, n_neighbors: int | None = None, *, new_rows: bool = False) -> float:
        """Return the share of the true neighbours that `kneighbors` finds, on a sample.

        It is for the training rows, or for `new_rows` that are like them. An exact search gives 1.
        """
        measure = self._index.query_recall if new_rows else self._index.recall
        with running("neighbors", self.n_jobs) as context:
            return measure(self._count(n_neighbors), context)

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
        found = self._search(self._index.within, X, radius)
        return self._graph(self._typed(found.values), found.indices, found.starts, mode)

    def _count(self, n_neighbors: int | None) -> Any:
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        whole(1).check("n_neighbors", k)
        return k

    def _search(self, method: Any, queries: MatrixLike | None, size: Any) -> Any:
        queries = as_optional_matrix(queries, "queries")
        with running("neighbors", self.n_jobs) as context:
            return method(queries, size, context)

    def _typed(self, distances: Array) -> Array:
        return like(np.empty(0, np.float32), distances) if self._index.is_float32() else distances

    def _graph(self, distances: Array, indices: Array, starts: Array, mode: str) -> Any:
        one_of("connectivity", "distance").check("mode", mode)
        values = distances if mode == "distance" else np.ones_like(distances)
        return as_csr(values, indices, starts, self.n_samples_fit_)

    def __getstate__(self) -> Fields:
        return stored.to_state(vars(self))

    def __setstate__(self, state: Fields) -> None:
        # Before format 3 its state had no version.
        self.__dict__ = stored.from_state({"_lowdim_format": 2} | state, type(self).__name__)
