"""Spectral embedding (Laplacian eigenmaps)."""

from collections.abc import Callable
from typing import Any, ClassVar, cast

import sklearn.manifold
from sklearn.utils import Tags

from .._estimator.input import as_csr, as_matrix, is_sparse, like
from .._estimator.lazy import ReadOnly
from .._estimator.measures import METRIC, describe_metric
from .._estimator.rules import (
    FLAG,
    FUNCTION,
    KEYWORDS,
    N_JOBS,
    NEIGHBOR_SEARCH,
    NONE,
    SEED,
    Rule,
    at_least,
    one_of,
    whole,
)
from .._estimator.types import Array, Context, Fields, Matrix, MatrixLike, Measure, Seed
from .._runtime.dispatch import core
from .._runtime.progress import running
from ._graph_map import GraphMap

_SOLVER_RULES = {
    "n_components": whole(1),
    "eigen_solver": one_of("arpack", "lobpcg", "amg") | NONE,
    "random_state": SEED,
    "eigen_tol": at_least(0) | one_of("auto"),
}


def _tolerance(eigen_tol: float | str) -> Fields:
    return {} if isinstance(eigen_tol, str) else {"tolerance": eigen_tol}


class SpectralEmbedding(GraphMap, sklearn.manifold.SpectralEmbedding):
    """Places rows by the smoothest functions on the graph of their affinities.

    Pieces of the graph that share no edge are embedded one by one and laid side by side, with a
    warning.

    Parameters
    ----------
    n_components : int, default=2
        The width of the embedding.
    affinity : str or callable, default="nearest_neighbors"
        "nearest_neighbors" gives 1 to rows that list each other, and 1/2 if only one does. "rbf" is
        exp(-gamma d^2). With "precomputed" the input holds affinities, and with
        "precomputed_nearest_neighbors" distances. A function is given all the rows and returns
        their affinities; such a model cannot place new rows.
    gamma : float or None, default=None
        For "rbf"; None means 1 / n_features.
    random_state, eigen_solver
        Have no effect: the solver follows the graph, and is repeatable.
    eigen_tol : float or "auto", default="auto"
        The relative residual at which the Krylov solver stops. "auto" is 1e-10.
    n_neighbors : int or None, default=None
        The size of each neighbourhood, with the row itself. None takes a tenth of the rows, which
        is slow for many: 10 to 30 is usual.
    n_jobs : int or None, default=None
        The most threads to use; None uses all that the process may.
    metric : str or callable, default="euclidean"
        Any scikit-learn metric, for "nearest_neighbors".
    metric_params : dict or None, default=None
        Keywords for the metric.
    neighbors : {"exact", "approximate"}, default="exact"
        How they are found; see `lowdim.neighbors.NeighborIndex`.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
        On a connected graph, the columns solve L f = (1 - eigenvalue) D f, with f.D f = 1.
    eigenvalues_ : ndarray of shape (n_components,)
        Those of a random walk on the graph's largest piece, descending from below 1.
    affinity_matrix_ : ndarray or sparse matrix of shape (n_samples, n_samples)
        Made when it is first read.
    n_neighbors_ : int
        Set for affinities from neighbours.
    neighbor_recall_ : float
        The share of the true ones that were found, on a sample of the rows.
    gamma_ : float
        Set for "rbf".
    n_features_in_ : int
    feature_names_in_ : ndarray of str
    """

    _model: core.SpectralEmbeddingModel
    #: Whether the model's rows are what a function made of the user's.
    _has_own_affinities = False
    _rules: ClassVar[dict[str, Rule]] = _SOLVER_RULES | {
        "affinity": one_of(
            "nearest_neighbors", "rbf", "precomputed", "precomputed_nearest_neighbors"
        )
        | FUNCTION,
        "gamma": at_least(0) | NONE,
        "n_neighbors": whole(1) | NONE,
        "n_jobs": N_JOBS,
        "metric": METRIC,
        "metric_params": KEYWORDS,
        "neighbors": NEIGHBOR_SEARCH,
    }

    def __init__(
        self,
        n_components: int = 2,
        *,
        affinity: str | Callable[..., Any] = "nearest_neighbors",
        gamma: float | None = None,
        random_state: Seed = None,
        eigen_solver: str | None = None,
        eigen_tol: float | str = "auto",
        n_neighbors: int | None = None,
        n_jobs: int | None = None,
        metric: Measure = "euclidean",
        metric_params: Fields | None = None,
        neighbors: str = "exact",
    ) -> None:
        self.n_components = n_components
        self.affinity = affinity
        self.gamma = gamma
        self.random_state = random_state
        self.eigen_solver = eigen_solver
        self.eigen_tol = eigen_tol
        self.n_neighbors = n_neighbors
        self.n_jobs = n_jobs
        self.metric = metric
        self.metric_params = metric_params
        self.neighbors = neighbors

    def _affinity_options(self, X: Matrix) -> Fields:
        if callable(self.affinity):
            return {"affinity": "precomputed"}
        if self.affinity == "precomputed_nearest_neighbors":
            return {"metric": core.Metric(kind="precomputed")}
        if self.affinity == "nearest_neighbors":
            return {"metric": describe_metric(X, self.metric, self.metric_params)}
        return {"affinity": self.affinity}

    def _fit(self, X: Matrix, context: Context) -> None:
        options = core.SpectralEmbeddingOptions(
            n_components=self.n_components,
            n_neighbors=self.n_neighbors,
            gamma=self.gamma,
            search=self.neighbors,
            **self._affinity_options(X),
            **_tolerance(self.eigen_tol),
        )
        given = X
        if callable(self.affinity):
            given = as_matrix(self.affinity(X), "affinity")
            if given.shape != (X.shape[0],) * 2:
                raise ValueError(
                    f"The affinity function must return a square matrix of order {X.shape[0]}, "
                    f"not one of shape {given.shape}."
                )
        self._keep(X, core.spectral_embedding(given, options, context))
        self._has_own_affinities = callable(self.affinity)
        self._forget("n_neighbors_", "neighbor_recall_", "gamma_")
        if options.affinity == "nearest_neighbors":
            self.n_neighbors_ = cast(int, self._model.options.n_neighbors)
            self.neighbor_recall_ = self._model.index.recall(self.n_neighbors_ - 1, context)
        if options.affinity == "rbf":
            self.gamma_ = self._model.options.gamma

    def _transform(self, X: Matrix, context: Context) -> Array:
        if self._has_own_affinities:
            raise ValueError(
                "An affinity function compares only the rows of one array, so it cannot place new "
                "ones. Use affinity='precomputed', and pass their affinities to the training rows."
            )
        return super()._transform(X, context)

    def _embed_after_fit(self, X: MatrixLike) -> Array:
        return (
            self._fitted_coordinates() if self._has_own_affinities else super()._embed_after_fit(X)
        )

    @ReadOnly
    def affinity_matrix_(self) -> Matrix:
        """The affinities among the training rows."""

        def make(context: Context) -> Matrix:
            W: Matrix = self._model.affinities(context)
            # Given ones are the model's own rows, which an edit must not reach.
            W = W.copy() if self._model.options.affinity == "precomputed" else W
            if not is_sparse(W):
                return like(self.eigenvalues_, W)
            return as_csr(like(self.eigenvalues_, W.data), W.indices, W.indptr, W.shape[1])

        return self._on_demand("affinities", make)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.affinity in ("precomputed", "precomputed_nearest_neighbors"):
            tags.input_tags.pairwise = tags.input_tags.positive_only = True
        return tags


def spectral_embedding(
    adjacency: MatrixLike,
    *,
    n_components: int = 8,
    eigen_solver: str | None = None,
    random_state: Seed = None,
    eigen_tol: float | str = "auto",
    norm_laplacian: bool = True,
    drop_first: bool = True,
    n_jobs: int | None = None,
) -> Array:
    """Return the eigenvectors of a graph's Laplacian L, as columns, by rising eigenvalue.

    `adjacency` holds the affinities. The columns solve L f = lambda D f, or L f = lambda f without
    `norm_laplacian`. With `drop_first`, the constant one is left out, and the pieces of a
    disconnected graph are laid side by side. Without it, each piece's constant vector comes first,
    as clustering needs. The other parameters are `SpectralEmbedding`'s.
    """
    given = locals()
    for name, rule in (_SOLVER_RULES | {"norm_laplacian": FLAG, "drop_first": FLAG}).items():
        rule.check(name, given[name], "spectral_embedding")
    adjacency = as_matrix(adjacency, "adjacency")
    options = core.LaplacianOptions(
        n_components=n_components,
        normalized=bool(norm_laplacian),
        drop_first=bool(drop_first),
        **_tolerance(eigen_tol),
    )
    with running("spectral_embedding", n_jobs) as context:
        return like(adjacency, core.laplacian_eigenvectors(adjacency, options, context))
