"""What a fitted PCA can do, however it was fitted, restored or edited."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._estimator.input import as_vector, like
from .._estimator.types import Array, Fields, Matrix, MatrixLike
from .._runtime.dispatch import core
from ._projection import SPECTRUM, Projection


def attributes_of(model: core.PcaModel, X: Matrix) -> Fields:
    """The core's result as fitted attributes, in the precision of `X`."""
    attributes: Fields = {f"{name}_": like(X, getattr(model, name)) for name in ("mean", *SPECTRUM)}
    # As in scikit-learn, it is a plain zero when nothing is left out.
    attributes["noise_variance_"] = like(X, np.array([model.noise_variance]))[0] or 0.0
    # Rounded to float32, a large mean would shift every coordinate.
    was_rounded = attributes["mean_"].dtype == np.float32
    return attributes | {"_precise_mean": model.mean.copy() if was_rounded else None}


class LinearModel(Projection):
    whiten: bool

    def score_samples(self, X: MatrixLike) -> Array:
        """Return each row's log density under probabilistic PCA; -inf if the model is singular."""
        X = self._new_rows(X)
        with self._running() as context:
            return like(X, self._distribution().log_likelihood(X, context))

    def score(self, X: MatrixLike, y: object = None) -> float:
        """Return the mean of `score_samples`."""
        return float(self.score_samples(X).mean(dtype=float))

    def get_covariance(self) -> Array:
        """Return the model's covariance: the components' variances, and noise across them."""
        with self._running() as context:
            covariance = self._distribution().covariance(context)
        return like(self._components(), covariance)

    def get_precision(self) -> Array:
        """Return the inverse of `get_covariance()`."""
        with self._running() as context:
            precision = self._distribution().precision(context)
        return like(self._components(), precision)

    def _complete_twin(self, twin: Any) -> None:
        twin.n_components_ = len(twin.components_)
        if self.whiten:
            # scikit-learn would whiten the rounding in these directions.
            twin.components_[twin.explained_variance_ == 0] = 0

    def _mean(self) -> Array:
        precise = getattr(self, "_precise_mean", None)
        if precise is not None and np.array_equal(precise.astype(np.float32), self.mean_):
            return precise
        return as_vector(self.mean_, "mean_")

    def _variances(self) -> Array:
        """A model that was restored from its other arrays can do without, unless it whitens."""
        if not self.whiten and not hasattr(self, "explained_variance_"):
            return np.empty(0)
        return as_vector(self.explained_variance_, "explained_variance_")

    def _linear_map(self) -> Fields:
        return {
            "mean": self._mean(),
            "components": self._components(),
            "explained_variance": self._variances(),
            "whiten": bool(self.whiten),
        }

    def _distribution(self) -> core.PcaModel:
        check_is_fitted(self)
        return self._model(noise_variance=self.noise_variance_)
