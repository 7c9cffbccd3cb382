"""Uniform manifold approximation and projection."""

from typing import Any, ClassVar

import numpy as np

from .._estimator.embedder import Embedder
from .._estimator.input import as_csr, as_matrix
from .._estimator.lazy import ReadOnly
from .._estimator.rules import Rule, draw_seed
from .._estimator.types import Context, Fields, Matrix, MatrixLike
from .._runtime.dispatch import core
from .._runtime.progress import announcing
from ._umap_input import class_codes, neighbor_distances, target_values, umap_metric
from ._umap_parameters import RULES, STARTS, UmapParameters

_PHASE_LOG = {
    "neighbors": "[UMAP] Finding the nearest neighbors",
    "affinities": "[UMAP] Weighing the graph",
    "start": "[UMAP] Laying out its coarser versions",
    "layout": "[UMAP] Laying out the rows",
}


class UMAP(UmapParameters, Embedder):
    """Maps rows so that neighbours stay neighbours, and clusters lie apart.

    It takes the parameters of ``umap.UMAP``. Those not listed here change nothing, or are refused
    if they ask for what lowdim lacks. Coordinates are float32, and equal rows get equal ones
    unless distances or neighbours are given.

    Parameters
    ----------
    n_neighbors : int, default=15
        The size of a neighbourhood, with the row itself. More shows larger shapes.
    n_components : int, default=2
        The width of the map.
    metric : str or callable, default="euclidean"
        Any scikit-learn metric, or "precomputed" for a dense or sparse matrix of distances.
    metric_kwds : dict or None, default=None
        Keywords for the metric.
    n_epochs : int or None, default=None
        The steps on the whole graph, after those on its coarser versions. None means 200.
    learning_rate : float, default=1.0
        A factor on the length of each step.
    init : {"auto", "spectral", "pca", "random"} or array, default="auto"
        Where the coarsest graph starts. "auto" follows the distances among its groups, or is
        "spectral" for sparse distances. An array has a place for each row; if it is a settled
        map, the fit goes on from it as it is.
    min_dist, spread : float, default=0.1 and 1.0
        Points count as together up to `min_dist`, and part over a length of `spread`.
    n_jobs : int or None, default=-1
        The most threads to use. The map does not depend on them.
    set_op_mix_ratio : float, default=1.0
        1 joins rows of which either lists the other, and 0 only those that both do.
    local_connectivity : float, default=1.0
        How many of a row's nearest belong to it fully.
    repulsion_strength, negative_sample_rate : default=1.0 and 5
        Their product weighs the repulsion. Neither changes the work.
    a, b : float or None, default=None
        The similarity ``1 / (1 + a * d**(2 * b))`` itself, in place of `min_dist` and `spread`.
    random_state : int, RandomState or None, default=None
        Another seed gives another map. None is a fixed seed too.
    target_n_neighbors : int, default=-1
        The neighbours under `target_metric`; -1 means `n_neighbors`.
    target_metric : str or callable, default="categorical"
        How to compare the `y` of a supervised fit: as classes, or under a metric.
    target_metric_kwds : dict or None, default=None
        Keywords for that metric.
    target_weight : float, default=0.5
        From 0, where the columns count most, to 1, where `y` does.
    verbose : bool, default=False
        Log the phases of a fit.
    disconnection_distance : float or None, default=None
        Rows this far apart are no neighbours. None means the most that the metric can give.
    precomputed_knn : tuple, default=(None, None, None)
        The indices and the distances of each row's nearest, to use in place of a search.
    neighbors : {"approximate", "exact"}, default="approximate"
        "approximate" settles for 98% or more of the true neighbours where that is faster.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
    graph_ : sparse matrix of shape (n_samples, n_samples)
        The symmetric memberships. A repeated row is joined to its first copy alone.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
    """

    _model: core.UmapModel
    _takes_any_embedding = True
    _coordinate_type = np.float32
    _called_by_twin = frozenset({"fit"})
    _rules: ClassVar[dict[str, Rule]] = RULES

    def fit(self, X: MatrixLike, y: Any = None) -> "UMAP":
        """Learn the map of `X`, guided by `y` if given. A class of -1, None or NaN is unknown."""
        self._refit(X, y=y)
        return self

    def _fit_arguments(self, y: Any) -> Fields:
        return {"y": y}

    def _target(self, y: Any) -> core.UmapTarget:
        if y is None:
            return core.UmapTarget()
        if self.target_metric == "categorical":
            return core.UmapTarget(values=class_codes(y), weight=self.target_weight)
        values = target_values(y)
        return core.UmapTarget(
            values=values,
            metric=umap_metric(values, self.target_metric, self.target_metric_kwds),
            weight=self.target_weight,
            n_neighbors=None if self.target_n_neighbors == -1 else self.target_n_neighbors,
        )

    def _fit(self, X: Matrix, context: Context, y: Any = None) -> None:
        is_named = isinstance(self.init, str)
        options = core.UmapOptions(
            n_components=self.n_components,
            n_neighbors=self.n_neighbors,
            metric=umap_metric(X, self.metric, self.metric_kwds),
            search=self.neighbors,
            neighbors=neighbor_distances(self.precomputed_knn, X.shape[0]),
            disconnection_distance=self.disconnection_distance,
            local_connectivity=self.local_connectivity,
            set_op_mix_ratio=self.set_op_mix_ratio,
            target=self._target(y),
            min_dist=self.min_dist,
            spread=self.spread,
            a=self.a,
            b=self.b,
            repulsion_strength=self.repulsion_strength,
            negative_sample_rate=self.negative_sample_rate,
            n_epochs=core.UmapOptions().n_epochs if self.n_epochs is None else self.n_epochs,
            learning_rate=self.learning_rate,
            start=STARTS[self.init] if is_named else "auto",
            init=None if is_named else as_matrix(self.init, "init"),
            seed=0 if self.random_state is None else draw_seed(self.random_state),
        )
        self._keep(X, core.umap(X, options, announcing(context, _PHASE_LOG, self.verbose)))

    @ReadOnly
    def graph_(self) -> Matrix:
        """The symmetric memberships, in float32."""

        def make(context: Context) -> Matrix:
            graph = self._model.graph
            values = graph.values.astype(np.float32)
            matrix = as_csr(values, graph.indices.copy(), graph.starts.copy(), graph.cols)
            # SciPy trusts the indices, which may come from a damaged pickle.
            matrix.check_format(full_check=True)
            return matrix

        return self._on_demand("graph", make)
