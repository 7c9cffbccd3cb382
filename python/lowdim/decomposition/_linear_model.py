"""What a fitted PCA can do, however it was fitted."""

from sklearn.utils.validation import check_is_fitted

from .._estimator.base import Transformer
from .._estimator.input import as_matrix, like
from .._estimator.types import Array, Context, Fields, Matrix, MatrixLike
from .._runtime.dispatch import core

SPECTRUM = ("components", "explained_variance", "explained_variance_ratio", "singular_values")


def attributes_of(fit: Fields, X: Matrix) -> Fields:
    """The core's result as fitted attributes, in the precision of `X`."""
    attributes = {f"{name}_": like(X, fit[name]) for name in ("mean", *SPECTRUM)}
    # Rounded to float32, a large mean would shift every coordinate.
    remainder = fit["mean"] - attributes["mean_"]
    return attributes | {"noise_variance_": fit["noise_variance"], "_mean_remainder": remainder}


class LinearModel(Transformer):
    whiten: bool

    def inverse_transform(self, X: MatrixLike) -> Array:
        """Return the rows that have the coordinates `X`."""
        model, X = self._model(), as_matrix(X, ensure_min_features=0)
        with self._running() as context:
            return like(X, core.pca_inverse_transform(model, X, context))

    def reconstruction_error(self, X: MatrixLike) -> Array:
        """Return each row's mean squared difference from its reconstruction."""
        X = self._new_rows(X)
        with self._running() as context:
            return like(X, core.pca_reconstruction_error(self._model(), X, context))

    def score_samples(self, X: MatrixLike) -> Array:
        """Return each row's log density under probabilistic PCA; -inf if the model is singular."""
        X = self._new_rows(X)
        with self._running() as context:
            return like(X, core.pca_log_likelihood(self._model(), X, context))

    def score(self, X: MatrixLike, y: object = None) -> float:
        """Return the mean of `score_samples`."""
        return float(self.score_samples(X).mean(dtype=float))

    def get_covariance(self) -> Array:
        """Return the model's covariance: the components' variances, and noise across them."""
        return self._covariance(inverse=False)

    def get_precision(self) -> Array:
        """Return the inverse of `get_covariance()`."""
        return self._covariance(inverse=True)

    def _covariance(self, inverse: bool) -> Array:
        model = self._model()
        with self._running() as context:
            return like(self.components_, core.pca_covariance(model, inverse, context))

    def _fits_on_workers(self) -> bool:
        return True

    def _model(self) -> Fields:
        check_is_fitted(self)
        return {
            "mean": self.mean_ + self._mean_remainder,
            "components": self.components_,
            "explained_variance": self.explained_variance_,
            "noise_variance": self.noise_variance_,
            "whiten": bool(self.whiten),
        }

    def _transform(self, X: Matrix, context: Context) -> Array:
        return core.pca_transform(self._model(), X, False, context)

    def _training_coordinates(self, X: Matrix, context: Context) -> Array:
        return core.pca_transform(self._model(), X, True, context)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)
