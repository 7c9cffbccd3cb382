"""Classical multidimensional scaling."""

from typing import Any, ClassVar

from sklearn.utils import Tags

from .._estimator.base import Embedder, Lazy
from .._estimator.input import like
from .._estimator.landmarks import (
    LANDMARK_RULES,
    kept_rows,
    landmark_options,
    landmark_rows_of_dask,
    spectrum_on_dask,
)
from .._estimator.measures import METRIC, describe_metric, with_function
from .._estimator.rules import KEYWORDS, N_JOBS, Rule, whole
from .._estimator.types import Array, Context, Fields, Matrix, Measure, Seed
from .._runtime.dispatch import core


class Scaling(Embedder):
    """What both kinds of MDS have."""

    @Lazy
    def dissimilarity_matrix_(self) -> Array:
        """The dissimilarities of the training rows, or of the landmarks, made when first read."""

        def make(context: Context) -> Array:
            X = self._training_rows(context)
            return core.dissimilarity_matrix(X, with_function(self._model), context)

        return self._on_demand("dissimilarities", make)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = not self._takes_distances()
        return tags


class ClassicalMDS(Scaling):
    """Classical (Torgerson) scaling, also called principal coordinates analysis.

    Parameters
    ----------
    n_components : int, default=2
        The width of the embedding. Columns past the positive spectrum are zero.
    metric : str or callable, default="euclidean"
        Any scikit-learn metric, or "precomputed" for a symmetric matrix of dissimilarities.
        Euclidean input never forms an n x n matrix.
    metric_params : dict or None, default=None
        Keywords for the metric.
    n_jobs : int or None, default=None
        The most threads to use; None uses all that the process may.
    n_landmarks : int or None, default=None
        Measure distances to this many rows only. It is needed to fit on Dask. None is exact.
    random_state : int, RandomState or None, default=None
        Chooses the landmarks. With None they are the same rows each time.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
    eigenvalues_ : ndarray of shape (n_components,)
        Of the doubly centred squared dissimilarities. Negative ones are given as zero.
    dissimilarity_matrix_ : ndarray of shape (n_samples, n_samples)
    landmark_indices_ : ndarray
        The landmark rows; empty after an exact fit.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
    """

    _place = core.classical_mds_transform
    _rules: ClassVar[dict[str, Rule]] = LANDMARK_RULES | {
        "n_components": whole(1),
        "metric": METRIC,
        "metric_params": KEYWORDS,
        "n_jobs": N_JOBS,
    }

    def __init__(
        self,
        n_components: int = 2,
        *,
        metric: Measure = "euclidean",
        metric_params: Fields | None = None,
        n_jobs: int | None = None,
        n_landmarks: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def _fit(self, X: Matrix, context: Context) -> None:
        metric = describe_metric(X, self.metric, self.metric_params)
        options = self._parameters("n_components") | landmark_options(self)
        fit = core.fit_classical_mds(X, with_function(metric) | options, context)
        self.embedding_ = like(X, fit["embedding"])
        self._adopt(kept_rows(X, fit), metric | fit, context)

    def _fits_on_workers(self) -> bool:
        return self.n_landmarks is not None

    def _fit_distributed(self, X: Any, context: Context) -> None:
        if self.n_landmarks is None:
            raise TypeError(
                "On a Dask array, ClassicalMDS needs n_landmarks. Or fit it on a sample."
            )
        landmarks, rows = landmark_rows_of_dask(self, X)
        metric = describe_metric(X, self.metric, self.metric_params)
        spectrum = spectrum_on_dask(self, X, rows, metric, core.classical_mds_basis, context)
        self._adopt(rows, metric | spectrum | {"landmarks": landmarks}, context)
        self.embedding_ = self._transform_lazily(X)

    def _adopt(self, rows: Matrix, model: Fields, context: Context) -> None:
        self.eigenvalues_ = like(rows, model["eigenvalues"])
        self.landmark_indices_ = model["landmarks"]
        self._keep(rows, model, context)
