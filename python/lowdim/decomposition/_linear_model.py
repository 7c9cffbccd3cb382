"""What a fitted PCA can do, however it was fitted, restored or edited."""

from copy import deepcopy
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._estimator.input import (
    as_matrix,
    as_vector,
    like,
)
from .._estimator.transformer import Transformer
from .._estimator.types import Array, Context, Fields, Matrix, MatrixLike
from .._runtime.dispatch import core

SPECTRUM = ("components", "explained_variance", "explained_variance_ratio", "singular_values")


#: What else a twin has, where this estimator has it.
_OTHER_ATTRIBUTES = (
    "mean_",
    "noise_variance_",
    "n_samples_",
    "n_samples_seen_",
    "var_",
    "batch_size_",
    "feature_names_in_",
    "_sklearn_output_config",
)


def attributes_of(model: core.PcaModel, X: Matrix) -> Fields:
    """The core's result as fitted attributes, in the precision of `X`."""
    attributes: Fields = {f"{name}_": like(X, getattr(model, name)) for name in ("mean", *SPECTRUM)}
    # As in scikit-learn, it is a plain zero when nothing is left out.
    attributes["noise_variance_"] = like(X, np.array([model.noise_variance]))[0] or 0.0
    # Rounded to float32, a large mean would shift every coordinate.
    was_rounded = attributes["mean_"].dtype == np.float32
    return attributes | {"_precise_mean": model.mean.copy() if was_rounded else None}


class LinearModel(Transformer):
    """Its attributes are read at each call, and nothing is derived from them to be kept."""

    whiten: bool
    _twin: ClassVar[type[BaseEstimator]]

    def inverse_transform(self, X: MatrixLike) -> Array:
        """Return the rows that have the coordinates `X`."""
        model = self._model()
        X = as_matrix(X, ensure_min_features=0)
        with self._running() as context:
            return like(X, model.inverse_transform(X, context))

    def reconstruction_error(self, X: MatrixLike) -> Array:
        """Return each row's mean squared difference from its reconstruction."""
        X = self._new_rows(X)
        with self._running() as context:
            return like(X, self._model().reconstruction_error(X, context))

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

    def to_sklearn(self) -> Any:
        """Return the fitted scikit-learn estimator that transforms as this one does.

        It holds copies of the arrays and nothing of lowdim, for export to ONNX or for a server.
        """
        check_is_fitted(self)
        twin = self._twin()
        twin.set_params(**{name: getattr(self, name) for name in twin.get_params()})
        names = (*(f"{name}_" for name in SPECTRUM), *_OTHER_ATTRIBUTES)
        vars(twin).update(
            {name: deepcopy(getattr(self, name)) for name in names if hasattr(self, name)}
        )
        twin.n_components_, twin.n_features_in_ = self._components().shape
        if self.whiten:
            # scikit-learn would whiten the rounding in these directions.
            twin.components_[twin.explained_variance_ == 0] = 0
        return twin

    def _fits_on_workers(self) -> bool:
        return True

    def _mean(self) -> Array:
        precise = getattr(self, "_precise_mean", None)
        if precise is not None and np.array_equal(precise.astype(np.float32), self.mean_):
            return precise
        return as_vector(self.mean_, "mean_")

    def _components(self) -> Matrix:
        return as_matrix(self.components_, "components_", ensure_min_samples=0)

    def _variances(self) -> Array:
        """A model that was restored from its other arrays can do without, unless it whitens."""
        if not self.whiten and not hasattr(self, "explained_variance_"):
            return np.empty(0)
        return as_vector(self.explained_variance_, "explained_variance_")

    def _model(self, **more: Any) -> core.PcaModel:
        check_is_fitted(self)
        return core.PcaModel(
            mean=self._mean(),
            components=self._components(),
            explained_variance=self._variances(),
            whiten=bool(self.whiten),
            **more,
        )

    def _distribution(self) -> core.PcaModel:
        check_is_fitted(self)
        return self._model(noise_variance=self.noise_variance_)

    def _transform(self, X: Matrix, context: Context, was_checked: bool = False) -> Array:
        arrays = (self._mean(), self._components(), self._variances())
        return core.pca_transform(*arrays, bool(self.whiten), X, was_checked, context)

    def _training_coordinates(self, X: Matrix, context: Context) -> Array:
        return self._transform(X, context, was_checked=True)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)
