"""Metric and ordinal multidimensional scaling by SMACOF."""

from typing import Any, ClassVar

from sklearn.utils import Tags

from .._estimator.input import as_matrix, as_optional_matrix, like
from .._estimator.landmarks import (
    LANDMARK_RULES,
    kept_rows,
    landmark_options,
)
from .._estimator.measures import METRIC, describe_metric, with_function
from .._estimator.rules import (
    FLAG,
    KEYWORDS,
    N_JOBS,
    VERBOSE,
    Rule,
    at_least,
    draw_seed,
    one_of,
    whole,
)
from .._estimator.types import Array, Context, Fields, Matrix, MatrixLike, Measure, Seed
from .._runtime.dispatch import core
from ._classical_mds import Scaling


class MDS(Scaling):
    """Places points so that their distances match the dissimilarities, or just their order.

    Parameters
    ----------
    n_components : int, default=2
        The width of the embedding.
    metric_mds : bool, default=True
        False fits only the order of the dissimilarities (ordinal, or non-metric, MDS).
    n_init : int, default=1
        With ``init="random"``, how many starts to try. The lowest stress wins.
    init : {"classical_mds", "random"}, default="classical_mds"
        Where to start, unless `fit` is given a configuration.
    max_iter : int, default=300
        The most steps from each start.
    verbose : int, default=0
        1 reports convergence; 2 also prints the stress at each step.
    eps : float, default=1e-6
        Stop when a step lowers the stress by less than this share of the squared distances.
    n_jobs : int or None, default=None
        The most threads to use; None uses all that the process may.
    random_state : int, RandomState or None, default=None
        Seeds the random starts, and the landmarks if it is not None.
    dissimilarity : {"euclidean", "precomputed"}, optional
        Another spelling of `metric`.
    metric : str, callable or bool, default="euclidean"
        Any scikit-learn metric, or "precomputed" for a symmetric matrix, in which NaN means
        missing (and so does zero in ordinal MDS, except between repeated samples). A bool is
        another spelling of `metric_mds`.
    metric_params : dict or None, default=None
        Keywords for the metric.
    normalized_stress : bool or "auto", default="auto"
        Report Kruskal's Stress-1 in `stress_`. "auto" does so in ordinal MDS.
    ties : {"secondary", "primary"}, default="secondary"
        In ordinal MDS, whether equal dissimilarities share one fitted distance, or may differ.
    n_landmarks : int or None, default=None
        Scale this many rows, and place the others against them. `stress_` and
        `dissimilarity_matrix_` are then the landmarks' own. None is exact.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
    stress_ : float
        The weighted sum over pairs of (distance - target)^2, or Stress-1.
    n_iter_ : int
    dissimilarity_matrix_ : ndarray of shape (n_samples, n_samples)
    landmark_indices_ : ndarray
        The landmark rows; empty after an exact fit.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
    """

    _place = core.mds_transform
    _rules: ClassVar[dict[str, Rule]] = LANDMARK_RULES | {
        "n_components": whole(1),
        "metric_mds": FLAG,
        "n_init": whole(1),
        "init": one_of("classical_mds", "random", "warn"),
        "max_iter": whole(1),
        "verbose": VERBOSE,
        "eps": at_least(0),
        "n_jobs": N_JOBS,
        "dissimilarity": one_of("euclidean", "precomputed", "deprecated"),
        "metric": METRIC | FLAG,
        "metric_params": KEYWORDS,
        "normalized_stress": FLAG | one_of("auto"),
        "ties": one_of("primary", "secondary"),
    }

    def __init__(
        self,
        n_components: int = 2,
        *,
        metric_mds: bool = True,
        n_init: int = 1,
        init: str = "classical_mds",
        max_iter: int = 300,
        verbose: int = 0,
        eps: float = 1e-6,
        n_jobs: int | None = None,
        random_state: Seed = None,
        dissimilarity: str = "deprecated",
        metric: Measure | bool = "euclidean",
        metric_params: Fields | None = None,
        normalized_stress: bool | str = "auto",
        ties: str = "secondary",
        n_landmarks: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.metric_mds = metric_mds
        self.n_init = n_init
        self.init = init
        self.max_iter = max_iter
        self.verbose = verbose
        self.eps = eps
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.dissimilarity = dissimilarity
        self.metric = metric
        self.metric_params = metric_params
        self.normalized_stress = normalized_stress
        self.ties = ties
        self.n_landmarks = n_landmarks

    def fit(
        self,
        X: MatrixLike,
        y: object = None,
        init: MatrixLike | None = None,
        weights: MatrixLike | None = None,
    ) -> "MDS":
        """Place the rows of `X`, from the configuration `init` if given.

        `weights` is a symmetric n x n matrix that says how much each pair counts in the stress.
        """
        self._refit(X, init=init, weights=weights)
        return self

    def fit_transform(
        self,
        X: MatrixLike,
        y: object = None,
        init: MatrixLike | None = None,
        weights: MatrixLike | None = None,
    ) -> Array:
        """As `fit`, and return the coordinates."""
        return self._refit(X, MDS._embed, init=init, weights=weights)

    def _metric_and_ordinal(self) -> tuple[Any, bool]:
        """What the two ways of spelling them amount to."""
        metric, ordinal = self.metric, not self.metric_mds
        if FLAG.accepts(metric):
            metric, ordinal = "euclidean", ordinal or not metric
        if self.dissimilarity == "deprecated":
            return metric, ordinal
        if metric not in ("euclidean", self.dissimilarity):
            raise ValueError("You provided both `dissimilarity` and `metric`, and they disagree.")
        return self.dissimilarity, ordinal

    def _fit(
        self,
        X: Matrix,
        context: Context,
        init: MatrixLike | None = None,
        weights: MatrixLike | None = None,
    ) -> None:
        measure, ordinal = self._metric_and_ordinal()
        metric = describe_metric(X, measure, self.metric_params)
        options = self._parameters("n_components", "ties", "max_iter", "eps") | {
            "ordinal": ordinal,
            "init": as_optional_matrix(init, "init"),
            "weights": as_optional_matrix(weights, "weights"),
        }
        if init is None and self.init == "random":
            options |= {"random_starts": self.n_init, "seed": draw_seed(self.random_state)}
        if self.verbose >= 2:
            options["on_step"] = lambda step, stress: print(
                f"Iteration {step - 1}, stress {stress:.4f}"
            )
        fit = core.fit_mds(X, with_function(metric) | options | landmark_options(self), context)
        if self.verbose and fit["converged"]:
            print(f"Converged at iteration {fit['iterations'] - 1}.")
        normalized = ordinal if self.normalized_stress == "auto" else self.normalized_stress
        self.embedding_ = like(X, fit["embedding"])
        self.stress_ = fit["normalized_stress" if normalized else "stress"]
        self.n_iter_ = fit["iterations"]
        self.landmark_indices_ = fit["landmarks"]
        self._keep(kept_rows(X, fit), metric | fit, context)

    def _takes_distances(self) -> bool:
        return "precomputed" in (self.metric, self.dissimilarity)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan |= self._takes_distances()
        return tags


def smacof(
    dissimilarities: MatrixLike,
    *,
    metric: bool = True,
    n_components: int = 2,
    init: MatrixLike | None = None,
    n_init: int = 1,
    n_jobs: int | None = None,
    max_iter: int = 300,
    verbose: int = 0,
    eps: float = 1e-6,
    random_state: Seed = None,
    return_n_iter: bool = False,
    normalized_stress: bool | str = "auto",
) -> tuple[Any, ...]:
    """Run `MDS` on a matrix of dissimilarities, from `init` or from random starts.

    Returns the coordinates and the stress, and with `return_n_iter` the number of steps.
    `metric` is `MDS`'s `metric_mds`; the other parameters are its own.
    """
    model = MDS(
        n_components,
        metric="precomputed",
        metric_mds=metric,
        init="random",
        n_init=n_init,
        n_jobs=n_jobs,
        max_iter=max_iter,
        verbose=verbose,
        eps=eps,
        random_state=random_state,
        normalized_stress=normalized_stress,
    ).fit(as_matrix(dissimilarities, "dissimilarities"), init=init)
    return (model.embedding_, model.stress_, model.n_iter_)[: 3 if return_n_iter else 2]
