"""Locally linear embedding."""

from typing import Any, ClassVar

import numpy as np
import sklearn.manifold
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.validation import check_is_fitted

from .._estimator.measures import METRIC, describe_metric, metric_parameters
from .._estimator.rules import (
    KEYWORDS,
    N_JOBS,
    NEIGHBORS_ALGORITHM,
    SEED,
    Rule,
    at_least,
    one_of,
    whole,
)
from .._estimator.types import Array, Context, Fields, Matrix, MatrixLike, Measure, Seed
from .._runtime.dispatch import core
from ..neighbors import NeighborIndex
from ._neighbor_embedder import NeighborEmbedder


class LocallyLinearEmbedding(NeighborEmbedder, sklearn.manifold.LocallyLinearEmbedding):
    """Flattens a manifold so that each neighbourhood keeps its linear structure.

    Groups of rows that share no neighbours are embedded one by one and laid side by side, with a
    warning.

    Parameters
    ----------
    n_neighbors : int, default=5
        The size of each neighbourhood.
    n_components : int, default=2
        The width of the embedding, at most that of the data.
    reg : float, default=1e-3
        The ridge on each local Gram matrix, as a share of its trace.
    eigen_solver : {"auto", "arpack", "chebyshev", "dense"}, default="auto"
        "arpack" is shift-invert on a sparse Cholesky factor. "chebyshev" filters by a polynomial,
        which suits data of high intrinsic dimension. "auto" chooses between them by the fill.
    tol : float, default=1e-6
        The relative residual at which the Krylov solver stops.
    max_iter : int, default=100
        The most restarts of the Krylov solver.
    method : {"standard", "modified", "hessian", "ltsa"}, default="standard"
        As in scikit-learn, "hessian" gives the result of "ltsa".
    modified_tol : float, default=1e-12
        In "modified", reflections shorter than this are left out.
    hessian_tol, neighbors_algorithm, random_state
        Have no effect: the result is exact and repeatable.
    n_jobs : int or None, default=None
        The most threads to use; None uses all that the process may.
    metric : str or callable, default="euclidean"
        Any scikit-learn metric, for the neighbour search. The local problems stay Euclidean.
    metric_params : dict or None, default=None
        Keywords for the metric.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
        Columns of unit length, whose largest entry is positive.
    reconstruction_error_ : float
        The cost of the embedding: the sum of its eigenvalues.
    nbrs_ : lowdim.neighbors.NeighborIndex
    n_features_in_ : int
    feature_names_in_ : ndarray of str
    """

    _model: core.LleModel
    _takes_any_embedding = True
    _rules: ClassVar[dict[str, Rule]] = {
        "n_neighbors": whole(1),
        "n_components": whole(1),
        "reg": at_least(0),
        "eigen_solver": one_of("auto", "arpack", "chebyshev", "dense"),
        "tol": at_least(0),
        "max_iter": whole(1),
        "method": one_of("standard", "modified", "hessian", "ltsa"),
        "hessian_tol": at_least(0),
        "modified_tol": at_least(0),
        "neighbors_algorithm": NEIGHBORS_ALGORITHM,
        "random_state": SEED,
        "n_jobs": N_JOBS,
        "metric": METRIC,
        "metric_params": KEYWORDS,
    }

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        n_components: int = 2,
        reg: float = 1e-3,
        eigen_solver: str = "auto",
        tol: float = 1e-6,
        max_iter: int = 100,
        method: str = "standard",
        hessian_tol: float = 1e-4,
        modified_tol: float = 1e-12,
        neighbors_algorithm: str = "auto",
        random_state: Seed = None,
        n_jobs: int | None = None,
        metric: Measure = "euclidean",
        metric_params: Fields | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.reg = reg
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.method = method
        self.hessian_tol = hessian_tol
        self.modified_tol = modified_tol
        self.neighbors_algorithm = neighbors_algorithm
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.metric = metric
        self.metric_params = metric_params

    def _fit(self, X: Matrix, context: Context) -> None:
        options = core.LleOptions(
            n_components=self.n_components,
            n_neighbors=self.n_neighbors,
            method=self.method,
            reg=self.reg,
            modified_tol=self.modified_tol,
            metric=describe_metric(X, self.metric, self.metric_params),
            solver=self.eigen_solver,
            tolerance=self.tol,
            max_restarts=self.max_iter,
        )
        self._keep(X, core.lle(X, options, context))
        self.reconstruction_error_ = np.float64(self._model.reconstruction_error)


def _rows_and_metric(search: Any) -> tuple[MatrixLike, Fields]:
    """What a fitted neighbour search holds, with its metric as LLE's parameters."""
    if isinstance(search, NeighborIndex):
        return search._index.rows, metric_parameters(search._index.metric)
    check_is_fitted(search)
    given = search.effective_metric_params_
    keywords = {name: value for name, value in given.items() if value is not None}
    return search._fit_X, {"metric": search.effective_metric_, "metric_params": keywords}


def locally_linear_embedding(
    X: MatrixLike, *, n_neighbors: int, n_components: int, **parameters: Any
) -> tuple[Array, float]:
    """Return the embedding and its cost. The parameters are `LocallyLinearEmbedding`'s.

    `X` may also be a fitted `NearestNeighbors` or a `NeighborIndex`, for its rows and its metric.
    """
    if isinstance(X, NearestNeighbors | NeighborIndex):
        X, metric = _rows_and_metric(X)
        parameters = metric | parameters
    model = LocallyLinearEmbedding(
        n_neighbors=n_neighbors, n_components=n_components, **parameters
    ).fit(X)
    return model.embedding_, model.reconstruction_error_
