"""What all the estimators share: checked parameters, all-or-nothing fits, and pickling."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from copy import copy
from typing import Any, ClassVar, TypeVar

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._runtime.dispatch import core
from .._runtime.progress import running
from ..neighbors._index import NeighborIndex
from . import dask, stored
from .input import as_samples, check_labels, is_dask, like, own_copy
from .measures import with_function
from .rules import Rule
from .types import Array, Context, Fields, Matrix, MatrixLike

Self = TypeVar("Self", bound="Estimator")


class Lazy(property):
    """A fitted attribute that takes work to read, so that listing or showing a model must not."""


class Estimator(BaseEstimator):
    """Subclasses define `_rules` and `_fit`, and `_fit_distributed` if they can fit on Dask."""

    _rules: ClassVar[dict[str, Rule]]
    n_jobs: int | None
    #: Set on the stand-in that a notebook is shown.
    _hides_lazy = False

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
    def _draft(self: Self, afresh: bool = True) -> Iterator[tuple[Self, Context]]:
        """A copy to fit, whose state replaces this estimator's in one step if all goes well."""
        for name, rule in self._rules.items():
            rule.check(name, getattr(self, name), type(self).__name__)
        draft = object.__new__(type(self))
        draft.__dict__ = {
            name: value for name, value in vars(self).items() if not (afresh and name.endswith("_"))
        }
        with self._running() as context:
            yield draft, context
        self.__dict__ = draft.__dict__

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
                X = as_samples(draft, X, reset=True)
                draft._fit(X, context, **fit_params)
            return then(draft, X, context) if then else None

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

        return tags

    def __dir__(self) -> list[str]:
        def is_available(name: str) -> bool:
            if isinstance(getattr(type(self), name, None), Lazy):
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
            for name, value in vars(self).items()
            if not (name.endswith("_") and is_dask(value))
        }
        if "_made_when_read" in state:
            state["_made_when_read"] = {}
        return state | {"_lowdim_format": stored.FORMAT_VERSION}

    def __setstate__(self, state: Fields) -> None:
        self.__dict__ = stored.current(state, type(self).__name__)


class Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Subclasses also define `_transform` and `_training_coordinates`."""

    #: The type of the coordinates, where it does not follow the input's.
    _coordinate_type: ClassVar[Any] = None

    def fit_transform(self, X: MatrixLike, y: object = None) -> Array:
        """Learn from the rows of `X`, and return their coordinates."""
        return self._refit(X, Transformer._embed)

    def transform(self, X: MatrixLike) -> Array:
        """Return the coordinates of new rows; for a Dask array, lazily and block by block."""
        if is_dask(X):
            check_is_fitted(self)
            check_labels(self, dask.labels_of(X), reset=False)
            return self._transform_lazily(dask.by_rows(X))
        X = self._new_rows(X)
        with self._running() as context:
            return self._typed(X, self._transform(X, context))

    def _transform(self, X: Matrix, context: Context) -> Array:
        raise NotImplementedError

    def _training_coordinates(self, X: Matrix, context: Context) -> Array:
        raise NotImplementedError

    def _embed(self, X: Matrix, context: Context) -> Array:
        if is_dask(X):
            return self._transform_lazily(X)
        return self._typed(X, self._training_coordinates(X, context))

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


class Embedder(Transformer):
    """An estimator that places new rows by comparing them with its copy of the training rows."""

    _model: Fields
    _training: Matrix
    #: Of rows that are only borrowed, to notice that they have been changed.
    _fingerprint: int | None
    _made_when_read: Fields
    #: The core's function from the training rows, the model and new rows to their coordinates.
    _place: ClassVar[Callable[[Matrix, Fields, Matrix, Context], Array]]

    def _keep(self, X: Matrix, model: Fields, context: Context, borrow: bool = False) -> None:
        self._model, self._made_when_read = model, {}
        self._training = X if borrow else own_copy(X)
        self._fingerprint = core.fingerprint(X, context) if borrow else None

    def _training_rows(self, context: Context) -> Matrix:
        check_is_fitted(self)
        borrowed = self._fingerprint is not None
        if borrowed and core.fingerprint(self._training, context) != self._fingerprint:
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
        model = self._model
        return len(model["eigenvalues"]) if "eigenvalues" in model else model["embedding"].shape[1]

    def _takes_distances(self) -> bool:
        return getattr(self, "metric", None) == "precomputed"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self._takes_distances()
        tags.input_tags.allow_nan = getattr(self, "metric", None) == "nan_euclidean"
        return tags


class NeighborEmbedder(Embedder):
    """One whose model also holds the settings of a neighbour search."""

    @Lazy
    def nbrs_(self) -> NeighborIndex:
        """Searches among the training rows."""
        with self._running() as context:
            return NeighborIndex(self._training_rows(context), self._model, self.n_jobs)
