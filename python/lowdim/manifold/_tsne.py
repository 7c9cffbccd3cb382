"""t-distributed stochastic neighbour embedding."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp
import sklearn.manifold

from .._estimator import rules
from .._estimator.embedder import Embedder, is_unchanged
from .._estimator.input import as_matrix, as_optional_matrix
from .._estimator.measures import METRIC
from .._estimator.rules import NONE, POSITIVE, Rule, at_least, between, one_of, whole
from .._estimator.types import Array, Context, Fields, Matrix, MatrixLike, Measure, Seed
from .._runtime.dispatch import core
from .._runtime.progress import announcing
from ._tsne_affinities import NEIGHBORS, PERPLEXITY, affinity_options
from ._tsne_log import PHASE_LOG, log_result, on_step

_USUAL_STEPS = 1000


class TSNE(Embedder, sklearn.manifold.TSNE):
    """Maps rows to a few dimensions so that neighbours stay neighbours.

    Coordinates are float32. `transform` places new rows on the fitted map, each on its own.

    Parameters
    ----------
    n_components : int, default=2
        The width of the map: at most 3, unless ``method="exact"``.
    perplexity : float or list of floats, default=30.0
        The effective number of neighbours of each row; less than the number of rows. Several,
        such as ``[30, 500]``, keep the layout of clusters as well as their insides.
    early_exaggeration : float, default=12.0
        The factor on the attraction in the first phase, which lets clusters form.
    learning_rate : float or "auto", default="auto"
        A number means what it does in scikit-learn. "auto" gives each phase its own rate, and
        stops when the divergence has converged.
    max_iter : int, default=1000
        The most steps of a run, at least 250.
    n_iter_without_progress : int, default=300
        Stop when the divergence has not fallen for this many steps.
    min_grad_norm : float, default=1e-7
        Stop when the gradient is this small.
    metric : str or callable, default="euclidean"
        Any scikit-learn metric, or "precomputed" for a dense or sparse matrix of distances.
    metric_params : dict or None, default=None
        Keywords for the metric.
    init : {"pca", "spectral", "random"} or array of shape (n_samples, n_components), default="pca"
        Where to start. "spectral" needs only the affinities; precomputed distances have no "pca".
    verbose : int, default=0
        1 logs the phases of a fit; 2 also logs every 50th step.
    random_state : int, RandomState or None, default=None
        Seeds ``init="random"``. Nothing else is random.
    method : {"barnes_hut", "exact"}, default="barnes_hut"
        "exact" uses all pairs: n^2 memory, and n^2 work per step.
    angle : float, default=0.5
        A far cell stands for its points when its side is less than this times its distance.
        From 0.4, most large maps in the plane use a mesh instead.
    n_jobs : int or None, default=None
        The most threads to use; None uses all that the process may.
    exaggeration : float, default=1.0
        The factor on the attraction after the first phase. More gives tighter clusters.
    callback : callable or None, default=None
        Called as ``callback(iteration, kl, embedding)`` every 50 steps. Return True to stop.
    neighbors : {"auto", "exact", "approximate"}, default="auto"
        "approximate" settles for 98% or more of the true neighbours where that is faster, and
        samples the further ones of a large perplexity. "auto" does so above 20,000 rows.
    dof : float or None, default=None
        Makes the map's kernel ``(1 + d**2 / dof) ** -dof``, from 0.01 to 100. Below 1, its heavier
        tails split finer clusters. None is scikit-learn's kernel, which in the plane is 1.
    warm_start : bool, default=False
        Whether `fit` goes on from the fitted map. A run that its callback stopped continues as if
        it had not been. After any other, a new run begins without the first phase.
    n_iter : int, optional
        Another spelling of `max_iter`, as in scikit-learn up to 1.6.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
    kl_divergence_ : float
        The divergence of `embedding_`, to about four decimals.
    learning_rate_ : float
        The rate of the run's first step.
    neighbor_recall_ : float
        The share of the true neighbours that were used, measured on a sample; 1 if exact.
    n_iter_ : int
        The index of the last step, counted over the runs of a warm start.
    stop_reason_ : {"converged", "max_iter", "no_progress", "small_gradient", "callback"}
        Why the last run stopped.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
    """

    _model: core.TsneModel
    _takes_any_embedding = True
    _coordinate_type = np.float32
    _rules: ClassVar[dict[str, Rule]] = {
        "n_components": whole(1),
        "perplexity": PERPLEXITY,
        "early_exaggeration": at_least(1),
        "learning_rate": POSITIVE | one_of("auto"),
        "max_iter": whole(250) | NONE,
        "n_iter": whole(250) | one_of("deprecated"),
        "n_iter_without_progress": whole(-1),
        "min_grad_norm": at_least(0),
        "metric": METRIC,
        "metric_params": rules.KEYWORDS,
        "init": one_of("pca", "spectral", "random") | Rule("an array", lambda v: np.ndim(v) == 2),
        "verbose": rules.VERBOSE,
        "random_state": rules.SEED,
        "method": one_of("barnes_hut", "exact"),
        "angle": between(0, 1),
        "n_jobs": rules.N_JOBS,
        "exaggeration": POSITIVE,
        "callback": rules.FUNCTION | NONE,
        "neighbors": NEIGHBORS,
        "dof": POSITIVE | NONE,
        "warm_start": rules.FLAG,
    }

    def __init__(
        self,
        n_components: int = 2,
        *,
        perplexity: float | Sequence[float] = 30.0,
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
        dof: float | None = None,
        warm_start: bool = False,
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
        self.dof = dof
        self.warm_start = warm_start
        self.n_iter = n_iter

    def fit(
        self, X: MatrixLike | None, y: object = None, *, affinities: MatrixLike | None = None
    ) -> "TSNE":
        """Learn the map of `X`. If that fails, the estimator stays as it was.

        `affinities` are square weights to use in place of those of the rows, such as
        `tsne_affinities` gives. `X` may then be None, which leaves no `transform`.
        """
        self._refit(X, affinities=affinities)
        return self

    def _rows_to_fit(self, X: MatrixLike | None, fit_params: Fields) -> Matrix:
        if X is not None or fit_params.get("affinities") is None:
            return super()._rows_to_fit(X, fit_params)
        self._forget("n_features_in_", "feature_names_in_")
        return np.empty((0, 0))

    @property
    def stop_reason_(self) -> str:
        return self._fitted_model().stop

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
            callback=partial(on_step, self.verbose, self.callback) if is_watched else None,
        )

    def _options(self, X: Matrix) -> core.TsneOptions:
        start = self.init if isinstance(self.init, str) else None
        measure = (self.metric, self.metric_params) if X.shape[0] else ("euclidean", None)
        return affinity_options(X, self.perplexity, *measure, self.neighbors).replace(
            n_components=self.n_components,
            exact=self.method == "exact",
            angle=self.angle,
            keep_affinities=bool(self.warm_start),
            dof=self.dof,
            init=None if start else as_matrix(self.init, "init"),
            random_init=start == "random",
            spectral_init=start == "spectral",
            seed=rules.draw_seed(self.random_state) if start == "random" else 0,
            schedule=self._schedule(),
        )

    def _earlier_model(self) -> core.TsneModel | None:
        """The one to go on from, with `embedding_` as the user has left it."""
        if not self.warm_start or "_model" not in vars(self):
            return None
        edited = self._editable_arrays().get("embedding_")
        if edited is None or is_unchanged(edited, self._model.embedding):
            return self._model
        return self._model.replace(embedding=edited, pause=None)

    def _fit(self, X: Matrix, context: Context, affinities: Any = None) -> None:
        if self.method == "exact" and self._takes_distances() and sp.issparse(X):
            raise TypeError('method="exact" needs all the distances, not a sparse matrix.')
        context = announcing(context, PHASE_LOG, self.verbose)
        options = self._options(X).replace(affinities=as_optional_matrix(affinities, "affinities"))
        earlier = self._earlier_model()
        model = (earlier.continued if earlier else core.tsne)(X, options, context)
        self._keep(X, model)
        self.kl_divergence_ = np.float64(model.kl_divergence)
        is_automatic = isinstance(self.learning_rate, str)
        self.learning_rate_ = (
            np.float64(model.learning_rate) if is_automatic else self.learning_rate
        )
        self.n_iter_ = model.iterations - 1
        self.neighbor_recall_ = model.neighbor_recall
        log_result(self.verbose, model)
