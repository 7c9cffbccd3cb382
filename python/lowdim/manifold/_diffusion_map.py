"""Diffusion maps."""

from typing import ClassVar

from .._estimator.measures import METRIC, describe_metric
from .._estimator.rules import (
    KEYWORDS,
    N_JOBS,
    NEIGHBOR_SEARCH,
    POSITIVE,
    Rule,
    at_least,
    between,
    one_of,
    whole,
)
from .._estimator.types import Context, Fields, Matrix, Measure
from .._runtime.dispatch import core
from ._graph_map import GraphMap


class DiffusionMap(GraphMap):
    """Places rows close together where a random walk soon leads from one to the other.

    It suits trajectories and branches. Pieces of the graph that share no edge are embedded one by
    one and laid side by side, with a warning.

    Parameters
    ----------
    n_components : int, default=2
        The width of the embedding.
    n_neighbors : int, default=30
        The Gaussian kernel reaches this many other rows of each, or all if they are fewer.
    alpha : float, default=1.0
        How much of the sampling density is taken out. At 1 the map shows the shape alone, and at 0
        dense regions hold the walk.
    t : float, default=1.0
        The steps of the walk. Each coordinate is scaled by its eigenvalue to this power.
    bandwidth : float or "adaptive", default="adaptive"
        The h of exp(-d^2 / h^2). "adaptive" gives each row its own, from its last neighbour's
        distance. A step then stands for the same time everywhere, that of the median bandwidth.
    metric : str or callable, default="euclidean"
        Any scikit-learn metric, or "precomputed".
    metric_params : dict or None, default=None
        Keywords for the metric.
    neighbors : {"exact", "approximate"}, default="exact"
        How they are found; see `lowdim.neighbors.NeighborIndex`.
    n_jobs : int or None, default=None
        The most threads to use; None uses all that the process may.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
        At t = 0, each column has a mean of 0 and a mean square of 1, as the walk weighs the rows.
    eigenvalues_ : ndarray of shape (n_components,)
        Those of one step on the graph's largest piece, descending from below 1.
    neighbor_recall_ : float
        The share of the true neighbours that were found, on a sample of the rows.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
    """

    _model: core.DiffusionModel
    _rules: ClassVar[dict[str, Rule]] = {
        "n_components": whole(1),
        "n_neighbors": whole(1),
        "alpha": between(0, 1),
        "t": at_least(0),
        "bandwidth": POSITIVE | one_of("adaptive"),
        "metric": METRIC,
        "metric_params": KEYWORDS,
        "neighbors": NEIGHBOR_SEARCH,
        "n_jobs": N_JOBS,
    }

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_neighbors: int = 30,
        alpha: float = 1.0,
        t: float = 1.0,
        bandwidth: float | str = "adaptive",
        metric: Measure = "euclidean",
        metric_params: Fields | None = None,
        neighbors: str = "exact",
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.alpha = alpha
        self.t = t
        self.bandwidth = bandwidth
        self.metric = metric
        self.metric_params = metric_params
        self.neighbors = neighbors
        self.n_jobs = n_jobs

    def _fit(self, X: Matrix, context: Context) -> None:
        options = core.DiffusionOptions(
            n_components=self.n_components,
            n_neighbors=self.n_neighbors,
            alpha=self.alpha,
            t=self.t,
            bandwidth=None if isinstance(self.bandwidth, str) else self.bandwidth,
            metric=describe_metric(X, self.metric, self.metric_params),
            search=self.neighbors,
        )
        self._keep(X, core.diffusion_map(X, options, context))
        self.neighbor_recall_ = self._model.index.recall(self._model.options.n_neighbors, context)
