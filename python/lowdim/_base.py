"""What all the estimators share: checked parameters, all-or-nothing fits, and pickling."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, ClassVar, TypeVar

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._dispatch import core
from ._input import as_samples, like
from ._measures import with_function
from ._progress import running
from ._rules import Rule
from ._types import Array, Context, Fields, Matrix, MatrixLike

#: Raise this when the stored state changes, and migrate the older versions in `__setstate__`.
FORMAT_VERSION = 1

Self = TypeVar("Self", bound="Estimator")


class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Subclasses define `_rules`, `_fit` and `_transform`."""

    _rules: ClassVar[dict[str, Rule]]
    n_jobs: int | None

    def fit(self: Self, X: MatrixLike, y: object = None) -> Self:
        """Learn from the rows of `X`. If that fails, the estimator stays as it was."""
        self._refit(X, embed=False)
        return self

    def fit_transform(self, X: MatrixLike, y: object = None) -> Array:
        """Learn from the rows of `X`, and return their coordinates."""
        return self._refit(X, embed=True)

    def transform(self, X: MatrixLike) -> Array:
        """Return the coordinates of new rows."""
        X = self._new_rows(X)
        with self._running() as context:
            return self._result(X, self._transform(X, context))

    def _fit(self, X: Matrix, context: Context) -> None:
        raise NotImplementedError

    def _transform(self, X: Matrix, context: Context) -> Array:
        raise NotImplementedError

    def _training_coordinates(self, X: Matrix, context: Context) -> Array:
        raise NotImplementedError

    def _result(self, X: Matrix, coordinates: Array) -> Array:
        return like(X, coordinates)

    def _refit(self, X: MatrixLike, embed: bool, **fit_params: Any) -> Any:
        """Fits a draft, whose state replaces this estimator's in one step."""
        for name, rule in self._rules.items():
            rule.check(name, getattr(self, name), type(self).__name__)
        draft = object.__new__(type(self))
        draft.__dict__ = {
            name: value for name, value in vars(self).items() if not name.endswith("_")
        }
        with self._running() as context:
            X = as_samples(draft, X, reset=True)
            draft._fit(X, context, **fit_params)
            coordinates = (
                self._result(X, draft._training_coordinates(X, context)) if embed else None
            )
        self.__dict__ = draft.__dict__
        return coordinates

    def _new_rows(self, X: MatrixLike) -> Matrix:
        check_is_fitted(self)
        return as_samples(self, X, reset=False)

    def _running(self) -> AbstractContextManager[Context]:
        return running(type(self).__name__, self.n_jobs)

    def _parameters(self, *names: str) -> Fields:
        return {name: getattr(self, name) for name in names}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __getstate__(self) -> Fields:
        state = vars(self) | {"_lowdim_format": FORMAT_VERSION}
        if "_made_when_read" in state:
            state["_made_when_read"] = {}
        return state

    def __setstate__(self, state: Fields) -> None:
        state = dict(state)
        if (stored := state.pop("_lowdim_format")) > FORMAT_VERSION:
            raise ValueError(
                f"This {type(self).__name__} was stored in format {stored}, but this release of "
                f"lowdim reads formats up to {FORMAT_VERSION}. Upgrade lowdim."
            )
        vars(self).update(state)


class Embedder(Estimator):
    """An estimator that places new rows by comparing them with the training rows.

    It refers to those rows without copying them, and notices if they have been changed.
    """

    _model: Fields
    _training: Matrix
    _fingerprint: int
    _made_when_read: Fields
    #: The core's function from the training rows, the model and new rows to their coordinates.
    _place: ClassVar[Callable[[Matrix, Fields, Matrix, Context], Array]]

    def _keep(self, X: Matrix, model: Fields, context: Context) -> None:
        self._model, self._training, self._made_when_read = model, X, {}
        self._fingerprint = core.fingerprint(X, context)

    def _training_rows(self, context: Context) -> Matrix:
        check_is_fitted(self)
        if core.fingerprint(self._training, context) != self._fingerprint:
            raise ValueError(
                f"The array that this {type(self).__name__} was fitted on has been changed in "
                "place since. Fit again, or fit on a copy of an array that you will change."
            )
        return self._training

    def _transform(self, X: Matrix, context: Context) -> Array:
        return type(self)._place(
            self._training_rows(context), with_function(self._model), X, context
        )

    def _training_coordinates(self, X: Matrix, context: Context) -> Array:
        return self._model["embedding"].copy()

    def _on_demand(self, name: str, make: Callable[[Context], Any]) -> Any:
        """A large attribute: made when it is first read, and left out of pickles."""
        check_is_fitted(self)
        if name not in self._made_when_read:
            with self._running() as context:
                self._made_when_read[name] = make(context)
        return self._made_when_read[name]

    @property
    def _n_features_out(self) -> int:
        return self._model["embedding"].shape[1]

    def _takes_distances(self) -> bool:
        return getattr(self, "metric", None) == "precomputed"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self._takes_distances()
        return tags
