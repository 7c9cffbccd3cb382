"""Metric and ordinal multidimensional scaling by SMACOF."""

from typing import Any, ClassVar

import numpy as np
import sklearn.manifold
from sklearn.utils import Tags

from .._estimator.input import (
    as_matrix,
    as_optional_matrix,
)
from .._estimator.landmarks import LANDMARK_RULES, landmark_options
from .._estimator.measures import METRIC, describe_metric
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


def _print_step(step: int, stress: float) -> None:
    print(f"Iteration {step - 1}, stress {stress:.4f}")


class MDS(Scaling, sklearn.manifold.MDS):
    """Places points so that their distances match the dissimilarities, or just their order.

    Parameters
    ----------
    n_components : int, default=2
        The width of the embedding.
    metric_mds : bool, default=True
        False fits only the order of the dissimilarities (ordinal, or non-metric, MDS).
    n_init : int, default=1
        How many starts to try; the lowest stress wins. All but the first are random. A
        configuration that is given to `fit` is the only start.
    init : {"classical_mds", "random"}, default="classical_mds"
        Where the first one is, unless `fit` is given a configuration.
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

    _model: core.MdsModel
    _takes_any_embedding = True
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
        **fit_params: Any,
    ) -> Array:
        """As `fit`, and return the coordinates."""
        given = {"init": init, "weights": weights}
        fit_params |= {name: value for name, value in given.items() if value is not None}
        return super().fit_transform(X, y, **fit_params)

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
        steps = core.SmacofOptions(
            ordinal=ordinal,
            ties=self.ties,
            max_iter=self.max_iter,
            eps=self.eps,
            on_step=_print_step if self.verbose >= 2 else None,
        )
        classical = self.init != "random"
        random_starts = 0 if init is not None else self.n_init - classical
        options = core.MdsOptions(
            n_components=self.n_components,
            metric=describe_metric(X, measure, self.metric_params),
            smacof=steps,
            weights=as_optional_matrix(weights, "weights"),
            init=as_optional_matrix(init, "init"),
            random_starts=random_starts,
            also_classical=classical,
            seed=draw_seed(self.random_state) if random_starts else 0,
            landmarks=landmark_options(self),
        )
        model = core.mds(X, options, context)
        if self.verbose and model.converged:
            print(f"Converged at iteration {model.iterations - 1}.")
        normalized = ordinal if self.normalized_stress == "auto" else self.normalized_stress
        self._keep(X, model)
        self.stress_ = np.float64(model.normalized_stress if normalized else model.stress)
        self.n_iter_ = model.iterations
        self.landmark_indices_ = model.landmarks.copy()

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
