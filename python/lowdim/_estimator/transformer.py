"""Estimators that give rows coordinates, in memory or lazily on Dask."""

from contextvars import ContextVar
from copy import copy
from typing import Any, ClassVar

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from . import dask
from .base import Estimator
from .input import check_labels, is_dask, like
from .types import Array, Context, Fields, Matrix, MatrixLike

#: The estimators whose `fit_transform` is calling a subclass's methods, which may call it back.
_delegating: ContextVar[tuple[int, ...]] = ContextVar("delegating", default=())


class _Mixins(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """scikit-learn's plumbing in its own order, which leaves room for a twin before it."""


class Transformer(Estimator, _Mixins):
    """Subclasses also define `_transform` and `_training_coordinates`."""

    #: The type of the coordinates, where it does not follow the input's.
    _coordinate_type: ClassVar[Any] = None
    #: The methods that `fit_transform` calls in the scikit-learn twin.
    _called_by_twin: ClassVar[frozenset[str]] = frozenset()

    def fit_transform(self, X: MatrixLike, y: object = None, **fit_params: Any) -> Array:
        """Learn from the rows of `X`, and return their coordinates."""
        overridden = self._methods_to_honour()
        if not overridden:
            return self._refit(X, Transformer._embed, **self._fit_arguments(y), **fit_params)
        token = _delegating.set((*_delegating.get(), id(self)))
        try:
            self.fit(*((X,) if y is None else (X, y)), **fit_params)
            return self.transform(X) if "transform" in overridden else self._embed_after_fit(X)
        finally:
            _delegating.reset(token)

    def transform(self, X: MatrixLike) -> Array:
        """Return the coordinates of new rows; for a Dask array, lazily and block by block."""
        if is_dask(X):
            check_is_fitted(self)
            check_labels(self, dask.labels_of(X), reset=False)
            return self._transform_lazily(dask.by_rows(X))
        X = self._new_rows(X)
        with self._running() as context:
            return self._typed(X, self._transform(X, context))

    def _fit_arguments(self, y: object) -> Fields:
        """What `_fit` is told of `y`, which most methods ignore."""
        return {}

    def _methods_to_honour(self) -> set[str]:
        """Which of `fit` and `transform` are a subclass's own, for `fit_transform` to call."""

        def is_overridden(name: str) -> bool:
            owner = next(cls for cls in type(self).__mro__ if name in vars(cls))
            return not owner.__module__.startswith("lowdim.")

        if id(self) in _delegating.get():
            return set()
        overridden = set(filter(is_overridden, ("fit", "transform")))
        # One that overrides this too has already done whatever scikit-learn would leave to it.
        return overridden & self._called_by_twin if is_overridden("fit_transform") else overridden

    def _transform(self, X: Matrix, context: Context) -> Array:
        raise NotImplementedError

    def _training_coordinates(self, X: Matrix, context: Context) -> Array:
        raise NotImplementedError

    def _embed(self, X: Matrix, context: Context) -> Array:
        if is_dask(X):
            return self._transform_lazily(X)
        return self._typed(X, self._training_coordinates(X, context))

    def _embed_after_fit(self, X: MatrixLike) -> Array:
        """The coordinates of `X`, after a subclass's `fit` has been given it."""
        return self.transform(X)

    def _transform_lazily(self, X: Any) -> Any:
        width = self._n_features_out
        # A snapshot, so that a later fit does not change what is computed.
        return dask.map_rows(X, type(self)._transform, copy(self), width, self._coordinate_type)

    def _typed(self, X: Matrix, Y: Array) -> Array:
        return Y.astype(self._coordinate_type, copy=False) if self._coordinate_type else like(X, Y)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = (
            ["float32"] if self._coordinate_type else ["float64", "float32"]
        )
        return tags
