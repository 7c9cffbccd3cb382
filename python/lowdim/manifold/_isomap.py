"""Isomap."""

import math
import warnings
from typing import ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._estimator.base import Lazy, NeighborEmbedder
from .._estimator.input import like
from .._estimator.landmarks import (
    LANDMARK_RULES,
    landmark_options,
)
from .._estimator.measures import METRIC, describe_metric, with_function
from .._estimator.rules import (
    KEYWORDS,
    N_JOBS,
    NEIGHBORS_ALGORITHM,
    NONE,
    RADIUS,
    Rule,
    at_least,
    between,
    one_of,
    whole,
)
from .._estimator.types import Array, Context, Fields, Matrix, Measure, Seed
from .._runtime.dispatch import core
from ..decomposition._kernel_pca import KernelPCA
from ..graph import PATH_METHOD, describe_neighborhood


class Isomap(NeighborEmbedder):
    """Classical scaling of the shortest paths through a neighbour graph.

    A graph that falls into pieces is joined at their closest points, with a warning.

    Parameters
    ----------
    n_neighbors : int or None, default=5
        How many neighbours each row is joined to. Must be None if `radius` is given.
    radius : float or None, default=None
        Join the rows within this distance instead. In `transform`, a row with none is attached to
        its nearest training row.
    n_components : int, default=2
        The width of the embedding. Columns past the positive spectrum are zero.
    eigen_solver : {"auto", "dense", "arpack"}, default="auto"
        "arpack" means lowdim's Krylov solver. All are exact.
    tol : float, default=0
        The relative residual at which the Krylov solver stops; 0 means machine precision.
    max_iter : int or None, default=None
        The most restarts of the Krylov solver.
    path_method : {"auto", "FW", "D"}, default="auto"
        Floyd-Warshall, Dijkstra, or the fastest exact method for the graph.
    neighbors_algorithm : str, default="auto"
        Has no effect: the search is exact, and chooses its own index.
    n_jobs : int or None, default=None
        The most threads to use; None uses all that the process may.
    metric : str or callable, default="minkowski"
        Any scikit-learn metric, or "precomputed" for a dense or sparse matrix of distances.
    p : float, default=2
        The exponent of the Minkowski metric.
    metric_params : dict or None, default=None
        Keywords for the metric.
    n_landmarks : int or None, default=None
        Find geodesics from this many rows only, in n x n_landmarks memory. None is exact.
    random_state : int, RandomState or None, default=None
        Chooses the landmarks. With None they are the same rows each time.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
    dist_matrix_ : ndarray of shape (n_samples, n_samples)
    kernel_pca_ : KernelPCA
    nbrs_ : lowdim.neighbors.NeighborIndex
    landmark_indices_ : ndarray
        The landmark rows; empty after an exact fit.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
    """

    _place = core.isomap_transform
    _rules: ClassVar[dict[str, Rule]] = LANDMARK_RULES | {
        "n_neighbors": whole(1) | NONE,
        "radius": RADIUS | NONE,
        "n_components": whole(1),
        "eigen_solver": one_of("auto", "dense", "arpack"),
        "tol": at_least(0),
        "max_iter": whole(1) | NONE,
        "path_method": PATH_METHOD,
        "neighbors_algorithm": NEIGHBORS_ALGORITHM,
        "n_jobs": N_JOBS,
        "metric": METRIC,
        "p": between(1, math.inf),
        "metric_params": KEYWORDS,
    }

    def __init__(
        self,
        *,
        n_neighbors: int | None = 5,
        radius: float | None = None,
        n_components: int = 2,
        eigen_solver: str = "auto",
        tol: float = 0,
        max_iter: int | None = None,
        path_method: str = "auto",
        neighbors_algorithm: str = "auto",
        n_jobs: int | None = None,
        metric: Measure = "minkowski",
        p: float = 2,
        metric_params: Fields | None = None,
        n_landmarks: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.n_components = n_components
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.path_method = path_method
        self.neighbors_algorithm = neighbors_algorithm
        self.n_jobs = n_jobs
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def reconstruction_error(self) -> float:
        """Return the Frobenius norm of the centred kernel that the embedding leaves out, over n."""
        check_is_fitted(self)
        return self._model["reconstruction_error"]

    @Lazy
    def dist_matrix_(self) -> Array:
        """The geodesic distances between the training rows, made when first read."""

        def make(context: Context) -> Array:
            n, float32 = len(self.embedding_), self.embedding_.dtype == np.float32
            options = {"path_method": self._model["path_method"]}
            return core.shortest_paths(self._model["graph"], n, float32, options, context)

        return self._on_demand("geodesics", make)

    @Lazy
    def kernel_pca_(self) -> KernelPCA:
        """A fitted `KernelPCA` for the precomputed kernel ``-dist_matrix_**2 / 2``.

        After a fit with landmarks, it takes only their columns.
        """

        def make(context: Context) -> KernelPCA:
            n, k = self._model["eigenvectors"].shape
            names = ("embedding", "eigenvalues", "eigenvectors", "kernel_means", "offsets")
            spectrum = {name: self._model[name] for name in names}
            inner = KernelPCA(k, kernel="precomputed", n_jobs=self.n_jobs)
            inner.n_features_in_, inner.gamma_ = n, 1 / n
            inner._adopt(self.embedding_, spectrum | {"kernel": "precomputed"}, context)
            return inner

        return self._on_demand("kernel_pca", make)

    def _fit(self, X: Matrix, context: Context) -> None:
        model = describe_metric(X, self.metric, self.metric_params, self.p)
        model |= describe_neighborhood(self.n_neighbors, self.radius) | self._parameters(
            "path_method"
        )
        options = self._parameters("n_components", "eigen_solver", "tol", "max_iter")
        model |= core.fit_isomap(
            X, with_function(model) | options | landmark_options(self), context
        )
        if (pieces := model["graph_components"]) > 1:
            warnings.warn(
                f"The number of connected components of the neighbors graph is {pieces}. They were "
                "joined at their closest points; larger neighborhoods would avoid that.",
                stacklevel=4,
            )
        self.embedding_ = like(X, model["embedding"])
        self.landmark_indices_ = model["landmarks"]
        self._keep(X, model, context)
