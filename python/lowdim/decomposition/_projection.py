"""Estimators whose coordinates are products with `components_`, however those came about."""

from copy import deepcopy
from typing import Any, ClassVar

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._estimator.input import as_matrix, like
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


class Projection(Transformer):
    """Its attributes are read at each call, and nothing is derived from them to be kept."""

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
        twin.n_features_in_ = self._components().shape[1]
        self._complete_twin(twin)
        return twin

    def _complete_twin(self, twin: Any) -> None:
        raise NotImplementedError

    def _linear_map(self) -> Fields:
        """The `mean`, `components`, `explained_variance` and `whiten` of the core's transform."""
        raise NotImplementedError

    def _fits_on_workers(self) -> bool:
        return True

    def _components(self) -> Matrix:
        return as_matrix(self.components_, "components_", ensure_min_samples=0)

    def _model(self, **more: Any) -> core.PcaModel:
        check_is_fitted(self)
        return core.PcaModel(**self._linear_map(), **more)

    def _transform(self, X: Matrix, context: Context, was_checked: bool = False) -> Array:
        return core.pca_transform(
            **self._linear_map(), x=X, was_checked=was_checked, context=context
        )

    def _training_coordinates(self, X: Matrix, context: Context) -> Array:
        return self._transform(X, context, was_checked=True)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)
