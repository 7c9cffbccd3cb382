"""Classical multidimensional scaling."""

from typing import ClassVar

from sklearn.utils import Tags

from ._base import Embedder
from ._dispatch import core
from ._input import like
from ._measures import METRIC, describe_metric, with_function
from ._rules import KEYWORDS, N_JOBS, Rule, whole
from ._types import Array, Context, Fields, Matrix, Measure


class Scaling(Embedder):
    """What both kinds of MDS have."""

    @property
    def dissimilarity_matrix_(self) -> Array:
        """The n x n dissimilarities of the training rows, made when first read."""

        def make(context: Context) -> Array:
            X = self._training_rows(context)
            if self._model["metric"] == "precomputed":
                return like(X, X)
            return core.distance_matrix(X, None, with_function(self._model), context)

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

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
    eigenvalues_ : ndarray of shape (n_components,)
        Of the doubly centred squared dissimilarities. Negative ones are given as zero.
    dissimilarity_matrix_ : ndarray of shape (n_samples, n_samples)
    n_features_in_ : int
    feature_names_in_ : ndarray of str
    """

    _place = core.classical_mds_transform
    _rules: ClassVar[dict[str, Rule]] = {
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
    ) -> None:
        self.n_components = n_components
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def _fit(self, X: Matrix, context: Context) -> None:
        metric = describe_metric(X, self.metric, self.metric_params)
        fit = core.fit_classical_mds(
            X, with_function(metric) | self._parameters("n_components"), context
        )
        self.embedding_ = like(X, fit["embedding"])
        self.eigenvalues_ = like(X, fit["eigenvalues"])
        self._keep(X, metric | fit, context)
