"""Isomap."""

import math
from typing import ClassVar

import numpy as np
import sklearn.manifold

from .._estimator.embedder import Served, eigenpair_edits
from .._estimator.landmarks import (
    LANDMARK_RULES,
    landmark_options,
)
from .._estimator.lazy import Lazy, ReadOnly
from .._estimator.measures import METRIC, describe_metric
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
from ..decomposition._kernel_pca import KernelPCA, spectrum_options
from ..graph import PATH_METHOD, describe_neighborhood
from ._neighbor_embedder import NeighborEmbedder

_SPECTRUM = ("eigenvalues", "eigenvectors", "kernel_means", "offsets")


class Isomap(NeighborEmbedder, sklearn.manifold.Isomap):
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

    _model: core.IsomapModel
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
        return np.float64(self._fitted_model().reconstruction_error)

    @ReadOnly
    def dist_matrix_(self) -> Array:
        """The geodesic distances between the training rows, made when first read."""
        return self._on_demand("geodesics", lambda context: self._model.geodesics(context))

    @Lazy
    def kernel_pca_(self) -> KernelPCA:
        """A fitted `KernelPCA` for the precomputed kernel ``-dist_matrix_**2 / 2``.

        After a fit with landmarks, it takes only their columns.
        """

        def make(context: Context) -> KernelPCA:
            n, k = self._model.eigenvectors.shape
            spectrum = {name: getattr(self._model, name) for name in _SPECTRUM}
            kernel = core.Kernel(kind="precomputed").for_width(n)
            inner = KernelPCA(k, kernel="precomputed", n_jobs=self.n_jobs)
            inner.set_output(transform="default")
            inner.n_features_in_ = n
            inner._show(core.KernelPcaModel(kernel=kernel, **spectrum), self.embedding_)
            return inner

        return self._on_demand("kernel_pca", make)

    def _fit(self, X: Matrix, context: Context) -> None:
        neighborhood = describe_neighborhood(self.n_neighbors, self.radius)
        options = core.IsomapOptions(
            n_components=self.n_components,
            n_neighbors=neighborhood.k,
            radius=self.radius,
            metric=describe_metric(X, self.metric, self.metric_params, self.p),
            path_method=self.path_method,
            eigen=spectrum_options(self),
            landmarks=landmark_options(self),
        )
        self._keep(X, core.isomap(X, options, context))
        self.landmark_indices_ = self._model.landmarks.copy()

    def _shown_kernel_pca(self) -> KernelPCA | None:
        """`kernel_pca_`, if the user has had the chance to edit it."""
        return vars(self).get("kernel_pca_", self._made("kernel_pca"))

    def _edited_spectrum(self) -> Fields:
        """The fields of the model that follow `kernel_pca_`, if that has been edited."""
        inner = self._shown_kernel_pca()
        if inner is None:
            return {}
        values = np.asarray(inner.eigenvalues_)
        return eigenpair_edits(self._model, values, np.asarray(inner.eigenvectors_))

    def _editable_arrays(self) -> dict[str, Matrix]:
        arrays = super()._editable_arrays()
        inner = self._shown_kernel_pca()
        return arrays if inner is None else arrays | inner._editable_arrays()

    def _follow(self, arrays: dict[str, Matrix], context: Context) -> Served:
        """An edited `kernel_pca_` comes first, since it is all that scikit-learn would follow."""
        if edits := self._edited_spectrum():
            return Served(self._model.replace(**edits))
        return super()._follow(arrays, context)

    def _edited_lazy_attributes(self) -> Fields:
        return {"kernel_pca_": self._shown_kernel_pca()} if self._edited_spectrum() else {}

    @property
    def _n_features_out(self) -> int:
        edits = self._edited_spectrum()
        return len(edits["eigenvalues"]) if edits else super()._n_features_out
