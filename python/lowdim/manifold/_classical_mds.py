"""Classical multidimensional scaling."""

from typing import Any, ClassVar

import sklearn.manifold
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from .._estimator.embedder import Embedder
from .._estimator.input import like
from .._estimator.landmarks import (
    LANDMARK_RULES,
    features_on_dask,
    landmark_options,
    landmark_rows_of_dask,
)
from .._estimator.lazy import ReadOnly
from .._estimator.measures import METRIC, describe_metric
from .._estimator.rules import KEYWORDS, N_JOBS, Rule, whole
from .._estimator.types import Array, Context, Fields, Matrix, Measure, Seed
from .._runtime.dispatch import core

#: scikit-learn has one from 1.8.
_Twin: Any = getattr(sklearn.manifold, "ClassicalMDS", BaseEstimator)


class Scaling(Embedder):
    """What both kinds of MDS have."""

    #: They are not transformers in scikit-learn, so its global `transform_output` passes them by.
    _sklearn_output_config: Fields = {"transform": "default"}  # noqa: RUF012

    def set_output(self, *, transform: str | None = None) -> Any:
        """Make `transform` and `fit_transform` return "pandas" or "polars" frames, or "default"."""
        self._sklearn_output_config = dict(self._sklearn_output_config)
        return super().set_output(transform=transform)

    @ReadOnly
    def dissimilarity_matrix_(self) -> Array:
        """The dissimilarities of the training rows, or of the landmarks, made when first read."""
        return self._on_demand(
            "dissimilarities", lambda context: core.dissimilarity_matrix(self._model.index, context)
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = not self._takes_distances()
        return tags


class ClassicalMDS(Scaling, _Twin):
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

    _model: core.ClassicalMdsModel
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

    def _options(self, X: Matrix) -> core.ClassicalMdsOptions:
        metric = describe_metric(X, self.metric, self.metric_params)
        return core.ClassicalMdsOptions(n_components=self.n_components, metric=metric)

    def _fit(self, X: Matrix, context: Context) -> None:
        options = self._options(X).replace(landmarks=landmark_options(self))
        self._keep(X, core.classical_mds(X, options, context))

    def _fits_on_workers(self) -> bool:
        return self.n_landmarks is not None

    def _fit_distributed(self, X: Any, context: Context) -> None:
        landmarks, rows = landmark_rows_of_dask(self, X)
        options = self._options(X)
        basis = core.classical_mds_basis(rows, options, context)
        model = basis.from_features(features_on_dask(X, basis), options, context)
        self._keep(rows, model.replace(landmarks=landmarks))
        self._forget("embedding_")
        self.embedding_ = self._transform_lazily(X)

    def _keep(self, X: Matrix, model: core.ClassicalMdsModel) -> None:
        super()._keep(X, model)
        self.eigenvalues_ = like(X, model.eigenvalues).copy()
        self.landmark_indices_ = model.landmarks.copy()
