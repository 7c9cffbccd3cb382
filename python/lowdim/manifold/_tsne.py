"""t-distributed stochastic neighbour embedding."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp
import sklearn.manifold

from .._estimator.embedder import Embedder
from .._estimator.input import (
    as_matrix,
)
from .._estimator.measures import METRIC, describe_metric
from .._estimator.rules import (
    FUNCTION,
    KEYWORDS,
    N_JOBS,
    NONE,
    POSITIVE,
    SEED,
    VERBOSE,
    Rule,
    at_least,
    between,
    draw_seed,
    one_of,
    whole,
)
from .._estimator.types import Array, Context, Fields, Matrix, MatrixLike, Measure, Seed
from .._runtime.dispatch import core
from .._runtime.progress import announcing

_APPROXIMATE = {"auto": None, "exact": False, "approximate": True}
_PHASE_LOG = {
    "neighbors": "[t-SNE] Computing the nearest neighbors...",
    "layout": "[t-SNE] Computed conditional probabilities; optimising, first with early "
    "exaggeration...",
}
_STOP_LOG = {
    "converged": "the KL divergence has converged",
    "small_gradient": "the gradient is below min_grad_norm",
    "no_progress": "did not make any progress during the last {} episodes",
    "callback": "stopped by the callback",
}


_USUAL_STEPS = 1000


def _log(verbose: int, level: int, text: str) -> None:
    if verbose >= level:
        print(f"[t-SNE] {text}")


def _on_step(
    verbose: int, callback: Any, iteration: int, kl: float, gradient_norm: float, embedding: Array
) -> bool:
    _log(
        verbose, 2, f"Iteration {iteration}: error = {kl:.7f}, gradient norm = {gradient_norm:.7f}"
    )
    return not (callback and callback(iteration, kl, embedding))


class TSNE(Embedder, sklearn.manifold.TSNE):
    """Maps rows to a few dimensions so that neighbours stay neighbours.

    Coordinates are float32. `transform` places new rows on the fitted map, each on its own.

    Parameters
    ----------
    n_components : int, default=2
        The width of the map: at most 3, unless ``method="exact"``.
    perplexity : float, default=30.0
        The effective number of neighbours of each row; less than the number of rows.
    early_exaggeration : float, default=12.0
        The factor on the attraction in the first phase, which lets clusters form.
    learning_rate : float or "auto", default="auto"
        A number means what it does in scikit-learn. "auto" gives each phase its own rate, and
        stops when the divergence has converged.
    max_iter : int, default=1000
        The most steps, at least 250.
    n_iter_without_progress : int, default=300
        Stop when the divergence has not fallen for this many steps.
    min_grad_norm : float, default=1e-7
        Stop when the gradient is this small.
    metric : str or callable, default="euclidean"
        Any scikit-learn metric, or "precomputed" for a dense or sparse matrix of distances.
    metric_params : dict or None, default=None
        Keywords for the metric.
    init : {"pca", "random"} or array of shape (n_samples, n_components), default="pca"
        Where to start. Precomputed distances cannot use "pca".
    verbose : int, default=0
        1 logs the phases of a fit; 2 also logs every 50th step.
    random_state : int, RandomState or None, default=None
        Seeds ``init="random"``. Nothing else is random.
    method : {"barnes_hut", "exact"}, default="barnes_hut"
        "exact" uses all pairs: n^2 memory, and n^2 work per step.
    angle : float, default=0.5
        A far cell stands for its points when its side is less than this times its distance.
    n_jobs : int or None, default=None
        The most threads to use; None uses all that the process may.
    exaggeration : float, default=1.0
        The factor on the attraction after the first phase. More gives tighter clusters.
    callback : callable or None, default=None
        Called as ``callback(iteration, kl, embedding)`` every 50 steps. Return True to stop.
    neighbors : {"auto", "exact", "approximate"}, default="auto"
        "approximate" settles for 98% or more of the true neighbours where that is faster.
        "auto" does so above 100,000 rows.
    n_iter : int, optional
        Another spelling of `max_iter`, as in scikit-learn up to 1.6.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
    kl_divergence_ : float
        The divergence of `embedding_`, normalised over all pairs.
    learning_rate_ : float
        The rate of the first phase.
    neighbor_recall_ : float
        The share of the true neighbours that were used, measured on a sample; 1 if exact.
    n_iter_ : int
        The index of the last step.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
    """

    _model: core.TsneModel
    _takes_any_embedding = True
    _coordinate_type = np.float32
    _rules: ClassVar[dict[str, Rule]] = {
        "n_components": whole(1),
        "perplexity": POSITIVE,
        "early_exaggeration": at_least(1),
        "learning_rate": POSITIVE | one_of("auto"),
        "max_iter": whole(250) | NONE,
        "n_iter": whole(250) | one_of("deprecated"),
        "n_iter_without_progress": whole(-1),
        "min_grad_norm": at_least(0),
        "metric": METRIC,
        "metric_params": KEYWORDS,
        "init": one_of("pca", "random") | Rule("an array", lambda v: np.ndim(v) == 2),
        "verbose": VERBOSE,
        "random_state": SEED,
        "method": one_of("barnes_hut", "exact"),
        "angle": between(0, 1),
        "n_jobs": N_JOBS,
        "exaggeration": POSITIVE,
        "callback": FUNCTION | NONE,
        "neighbors": one_of(*_APPROXIMATE),
    }

    def __init__(
        self,
        n_components: int = 2,
        *,
        perplexity: float = 30.0,
        early_exaggeration: float = 12.0,
        learning_rate: float | str = "auto",
        max_iter: int | None = _USUAL_STEPS,
        n_iter_without_progress: int = 300,
        min_grad_norm: float = 1e-7,
        metric: Measure = "euclidean",
        metric_params: Fields | None = None,
        init: str | MatrixLike = "pca",
        verbose: int = 0,
        random_state: Seed = None,
        method: str = "barnes_hut",
        angle: float = 0.5,
        n_jobs: int | None = None,
        exaggeration: float = 1.0,
        callback: Callable[[int, float, Array], Any] | None = None,
        neighbors: str = "auto",
        n_iter: int | str = "deprecated",
    ) -> None:
        self.n_components = n_components
        self.perplexity = perplexity
        self.early_exaggeration = early_exaggeration
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.n_iter_without_progress = n_iter_without_progress
        self.min_grad_norm = min_grad_norm
        self.metric = metric
        self.metric_params = metric_params
        self.init = init
        self.verbose = verbose
        self.random_state = random_state
        self.method = method
        self.angle = angle
        self.n_jobs = n_jobs
        self.exaggeration = exaggeration
        self.callback = callback
        self.neighbors = neighbors
        self.n_iter = n_iter

    def _most_steps(self) -> int:
        if isinstance(self.n_iter, str):
            return self.max_iter or _USUAL_STEPS
        if self.max_iter not in (None, _USUAL_STEPS, self.n_iter):
            raise ValueError("Both 'n_iter' and 'max_iter' attributes were set, and they disagree.")
        return self.n_iter

    def _schedule(self) -> core.TsneSchedule:
        is_watched = self.callback or self.verbose >= 2
        return core.TsneSchedule(
            early_exaggeration=self.early_exaggeration,
            exaggeration=self.exaggeration,
            learning_rate=None if isinstance(self.learning_rate, str) else self.learning_rate,
            max_iter=self._most_steps(),
            n_iter_without_progress=self.n_iter_without_progress,
            min_grad_norm=self.min_grad_norm,
            callback=partial(_on_step, self.verbose, self.callback) if is_watched else None,
        )

    def _fit(self, X: Matrix, context: Context) -> None:
        if self.method == "exact" and self._takes_distances() and sp.issparse(X):
            raise TypeError('method="exact" needs all the distances, not a sparse matrix.')
        is_random = isinstance(self.init, str) and self.init == "random"
        options = core.TsneOptions(
            n_components=self.n_components,
            perplexity=self.perplexity,
            metric=describe_metric(X, self.metric, self.metric_params),
            exact=self.method == "exact",
            angle=self.angle,
            approximate_neighbors=_APPROXIMATE[self.neighbors],
            init=None if isinstance(self.init, str) else as_matrix(self.init, "init"),
            random_init=is_random,
            seed=draw_seed(self.random_state) if is_random else 0,
            schedule=self._schedule(),
        )
        model = core.tsne(X, options, announcing(context, _PHASE_LOG, self.verbose))
        self._keep(X, model)
        self.kl_divergence_ = np.float64(model.kl_divergence)
        self.learning_rate_ = (
            np.float64(model.learning_rate)
            if isinstance(self.learning_rate, str)
            else self.learning_rate
        )
        self.n_iter_ = model.iterations - 1
        self.neighbor_recall_ = model.neighbor_recall
        self._log_result(model)

    def _log_result(self, model: core.TsneModel) -> None:
        log = partial(_log, self.verbose)
        if reason := _STOP_LOG.get(model.stop):
            reason = reason.format(self.n_iter_without_progress)
            log(2, f"Iteration {model.iterations}: {reason}. Finished.")
        log(1, f"Neighbor recall: {model.neighbor_recall:.3f}")
        log(1, f"Mean sigma: {model.mean_sigma:g}")
        log(1, f"KL divergence after {model.iterations} iterations: {model.kl_divergence:f}")
