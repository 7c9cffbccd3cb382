"""What all the estimators share: checked parameters, all-or-nothing fits, and pickling."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, ClassVar, TypeVar

from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._runtime.progress import running
from . import dask, stored
from .input import as_samples, check_labels, is_dask
from .lazy import Lazy
from .rules import Rule
from .twins import hide_inherited_numerics
from .types import Context, Fields, Matrix, MatrixLike

Self = TypeVar("Self", bound="Estimator")


def _changed(before: Fields, after: Fields) -> Fields:
    return {
        name: value
        for name, value in after.items()
        if name not in before or before[name] is not value
    }


class Estimator(BaseEstimator):
    """Subclasses define `_rules` and `_fit`, and `_fit_distributed` if they can fit on Dask."""

    _rules: ClassVar[dict[str, Rule]]
    n_jobs: int | None
    #: Set on the stand-in that a notebook is shown.
    _hides_lazy = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        hide_inherited_numerics(cls)

    def fit(self: Self, X: MatrixLike, y: object = None) -> Self:
        """Learn from the rows of `X`. If that fails, the estimator stays as it was."""
        self._refit(X)
        return self

    def _fit(self, X: Matrix, context: Context) -> None:
        raise NotImplementedError

    def _fits_on_workers(self) -> bool:
        return False

    def _fit_distributed(self, X: Any, context: Context) -> None:
        raise TypeError(
            f"{type(self).__name__} cannot be fitted on a Dask array, because it needs all the "
            "rows in one place. Fit it on a sample, such as X[::100].compute()."
        )

    @contextmanager
    def _draft(self: Self) -> Iterator[tuple[Self, Context]]:
        """A copy to fit, whose changes reach this estimator in one step if all goes well.

        What the fit does not touch stays, such as the attributes of a subclass.
        """
        for name, rule in self._rules.items():
            rule.check(name, getattr(self, name), type(self).__name__)
        before = dict(vars(self))
        draft = object.__new__(type(self))
        draft.__dict__ = {
            name: value for name, value in before.items() if not self._is_lazy(name)
        } | {"_made_when_read": {}}
        with self._running() as context:
            yield draft, context
        # A callback may have set attributes on this estimator meanwhile.
        fitted = draft.__dict__
        self.__dict__ = fitted | _changed(before, self.__dict__) | _changed(before, fitted)

    def _refit(
        self,
        X: MatrixLike,
        then: Callable[[Any, Matrix, Context], Any] | None = None,
        **fit_params: Any,
    ) -> Any:
        """Fits, and returns ``then(fitted, X, context)`` within the same all-or-nothing step."""
        with self._draft() as (draft, context):
            # A frame or an xarray is often chunked only by the way it was read, and then is loaded.
            if is_dask(X) and (dask.is_array(X) or self._fits_on_workers()):
                check_labels(draft, dask.labels_of(X), reset=True)
                X = dask.by_rows(X)
                draft._fit_distributed(X, context)
            else:
                X = draft._rows_to_fit(X, fit_params)
                draft._fit(X, context, **fit_params)
            return then(draft, X, context) if then else None

    def _rows_to_fit(self, X: MatrixLike, fit_params: Fields) -> Matrix:
        return as_samples(self, X, reset=True)

    def _forget(self, *names: str) -> None:
        """Drops attributes of an earlier fit that this one may not set."""
        for name in names:
            self.__dict__.pop(name, None)

    def _new_rows(self, X: MatrixLike) -> Matrix:
        check_is_fitted(self)
        return as_samples(self, X, reset=False)

    def _running(self) -> AbstractContextManager[Context]:
        return running(type(self).__name__, self.n_jobs)

    def _derived(self) -> Fields:
        """What has been made from the fitted state. It goes with a new fit, and is not stored."""
        return self.__dict__.setdefault("_made_when_read", {})

    def _made(self, name: str) -> Any:
        """One of those, or None. It adds no attribute, so an unfitted estimator may be asked."""
        return vars(self).get("_made_when_read", {}).get(name)

    def _edited_lazy_attributes(self) -> Fields:
        """Those that were changed in place after they were made, and so must be stored."""
        return {}

    @classmethod
    def _is_lazy(cls, name: str) -> bool:
        return isinstance(getattr(cls, name, None), Lazy)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.array_api_support = False
        return tags

    def __dir__(self) -> list[str]:
        def is_available(name: str) -> bool:
            if self._is_lazy(name) and name not in vars(self):
                return "n_features_in_" in vars(self) and not self._hides_lazy
            return hasattr(self, name)

        return list(filter(is_available, object.__dir__(self)))

    def _get_fitted_attr_html(self, *args: Any, **kwargs: Any) -> Any:
        """scikit-learn's table of attributes, which reads all that `dir` lists."""
        shown = object.__new__(type(self))
        shown.__dict__ = vars(self) | {"_hides_lazy": True}
        return BaseEstimator._get_fitted_attr_html(shown, *args, **kwargs)

    def __getstate__(self) -> Fields:
        # The lazy attributes of a fit on Dask hold its task graph, and often its data.
        state = {
            name: value
            for name, value in (self._edited_lazy_attributes() | vars(self)).items()
            if not (name.endswith("_") and is_dask(value))
        }
        state.pop("_made_when_read", None)
        return stored.to_state(state)

    def __setstate__(self, state: Fields) -> None:
        self.__dict__ = stored.from_state(state, type(self).__name__) | {"_made_when_read": {}}
