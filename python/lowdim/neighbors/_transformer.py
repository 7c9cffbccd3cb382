"""The neighbour graph as a step of a pipeline."""

from copy import copy
from typing import Any, ClassVar

import numpy as np
import sklearn.neighbors
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._estimator import dask
from .._estimator.input import as_csr, like
from .._estimator.measures import METRIC, MINKOWSKI_P, describe_metric, metric_parameters
from .._estimator.rules import (
    KEYWORDS,
    N_JOBS,
    NEIGHBOR_SEARCH,
    NEIGHBORS_ALGORITHM,
    NONE,
    Rule,
    one_of,
    whole,
)
from .._estimator.transformer import Transformer
from .._estimator.types import Context, Fields, Matrix, MatrixLike, Measure
from .._runtime.dispatch import core
from ._index import NeighborIndex


class KNeighborsTransformer(Transformer, sklearn.neighbors.KNeighborsTransformer):
    """Turns rows into a sparse graph of their nearest training rows.

    The graph feeds estimators with ``metric="precomputed"``, and scanpy. Each of its rows is sorted
    by distance, and a training row comes first in its own.

    Parameters
    ----------
    mode : {"distance", "connectivity"}, default="distance"
        Whether the entries are distances or ones.
    n_neighbors : int, default=5
        The entries of each row. "distance" stores one more, since a row's own entry is a zero.
    algorithm, leaf_size
        Have no effect: the search follows the data.
    metric : str or callable, default="minkowski"
        Any scikit-learn metric, "precomputed", or a function of two rows.
    p : float, default=2
        The exponent of "minkowski".
    metric_params : dict or None, default=None
        Keywords for the metric.
    n_jobs : int or None, default=None
        The most threads to use; None uses all that the process may.
    neighbors : {"exact", "approximate"}, default="exact"
        "approximate" settles for 98% or more of the true neighbours where that is faster. The
        distances are true either way.

    Attributes
    ----------
    neighbor_recall_ : float
        The share of the training rows' true neighbours that are found, on a sample of them.
    effective_metric_ : str or callable
    effective_metric_params_ : dict
    n_samples_fit_, n_features_in_ : int
    feature_names_in_ : ndarray of str
    """

    _called_by_twin = frozenset({"fit", "transform"})
    _rules: ClassVar[dict[str, Rule]] = {
        "mode": one_of("distance", "connectivity"),
        "n_neighbors": whole(1),
        "algorithm": NEIGHBORS_ALGORITHM,
        "leaf_size": whole(1),
        "metric": METRIC,
        "p": MINKOWSKI_P | NONE,
        "metric_params": KEYWORDS,
        "n_jobs": N_JOBS,
        "neighbors": NEIGHBOR_SEARCH,
    }

    def __init__(
        self,
        *,
        mode: str = "distance",
        n_neighbors: int = 5,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: Measure = "minkowski",
        p: float = 2,
        metric_params: Fields | None = None,
        n_jobs: int | None = None,
        neighbors: str = "exact",
    ) -> None:
        self.mode = mode
        self.n_neighbors = n_neighbors
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.neighbors = neighbors

    def kneighbors(
        self,
        X: MatrixLike | None = None,
        n_neighbors: int | None = None,
        return_distance: bool = True,
    ) -> Any:
        """As `NeighborIndex.kneighbors`, among the training rows."""
        return self._search().kneighbors(self._queries(X), n_neighbors, return_distance)

    def kneighbors_graph(
        self,
        X: MatrixLike | None = None,
        n_neighbors: int | None = None,
        mode: str = "connectivity",
    ) -> Any:
        """As `NeighborIndex.kneighbors_graph`, among the training rows."""
        return self._search().kneighbors_graph(self._queries(X), n_neighbors, mode)

    def _search(self) -> NeighborIndex:
        check_is_fitted(self)
        return NeighborIndex._over(self._index, self.n_neighbors, None, self.n_jobs)

    def _queries(self, X: MatrixLike | None) -> Matrix | None:
        return None if X is None else self._new_rows(X)

    def _entries_per_row(self) -> int:
        """As in scikit-learn, these two parameters are read at each call."""
        for name in ("mode", "n_neighbors"):
            self._rules[name].check(name, getattr(self, name), type(self).__name__)
        return int(self.n_neighbors) + (self.mode == "distance")

    def _fit(self, X: Matrix, context: Context) -> None:
        metric = describe_metric(X, self.metric, self.metric_params, self.p)
        index = core.NeighborIndex(rows=X, metric=metric, search=self.neighbors)
        index.check(context)
        if metric.kind == "precomputed" and X.shape[0] != X.shape[1]:
            raise ValueError(f"Precomputed matrix must be square, not of shape {X.shape}.")
        others = min(self._entries_per_row(), X.shape[0]) - 1
        self.neighbor_recall_ = index.recall(others, context) if others else 1.0
        # Only now, when the search's graph no longer needs room to be built in.
        self._index = index.with_own_rows(context)
        self.n_samples_fit_ = X.shape[0]
        effective = metric_parameters(metric.replace(kind=metric.resolved()))
        self.effective_metric_ = effective["metric"]
        self.effective_metric_params_ = dict(effective["metric_params"] or {})

    def _graph(self, X: Matrix, queries: Matrix | None, context: Context) -> Matrix:
        found = self._index.nearest_graph(queries, self._entries_per_row(), context)
        values = found.values if self.mode == "distance" else np.ones_like(found.values)
        return as_csr(like(X, values), found.indices, found.starts, found.cols)

    def _transform(self, X: Matrix, context: Context) -> Matrix:
        return self._graph(X, X, context)

    def _training_coordinates(self, X: Matrix, context: Context) -> Matrix:
        return self._graph(X, None, context)

    def _typed(self, X: Matrix, Y: Matrix) -> Matrix:
        return Y

    def _transform_lazily(self, X: Any) -> Any:
        return dask.map_rows(
            X, type(self)._transform, copy(self), self._n_features_out, sparse=True
        )

    @property
    def _n_features_out(self) -> int:
        return self.n_samples_fit_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.allow_nan = self.metric == "nan_euclidean"
        return tags
