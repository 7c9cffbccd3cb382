"""Estimators that place new rows by comparing them with the training rows.

The core's model never changes. The documented attributes are the user's to edit, so each call
takes their checksums, and a model that follows them is derived whenever those have changed.
"""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._runtime.dispatch import core
from .input import as_matrix, is_dask
from .transformer import Transformer
from .types import Array, Context, Fields, Matrix, MatrixLike

#: An attribute is a rounded copy of the model's array, perhaps by way of a few operations.
_ROUNDINGS = 4


def is_unchanged(attribute: Array, fitted: Array) -> bool:
    """Whether the model's own array, which may have more digits, can stand for `attribute`."""
    if attribute.shape != fitted.shape or attribute.dtype.kind != "f":
        return False
    limits = np.finfo(attribute.dtype)
    return np.array_equal(attribute, fitted) or np.allclose(
        attribute, fitted, rtol=_ROUNDINGS * limits.eps, atol=limits.tiny
    )


def eigenpair_edits(model: Any, values: Array, vectors: Array | None) -> Fields:
    """The fields of a spectral model that follow these eigenpairs; none if they are its own."""
    vectors = model.eigenvectors if vectors is None else vectors
    if is_unchanged(values, model.eigenvalues) and is_unchanged(vectors, model.eigenvectors):
        return {}
    return {"eigenvalues": values, "eigenvectors": vectors, "offsets": model.offsets[: len(values)]}


class Served(NamedTuple):
    """A model, and the map that takes its coordinates to those of an edited `embedding_`."""

    model: Any
    alignment: core.AffineMap | None = None


class Embedder(Transformer):
    _model: Any
    embedding_: Array
    #: Of rows that are only borrowed, to notice that they have been changed.
    _fingerprint: int | None = None
    #: Whether rows can be placed against any embedding, and not only an image of the fitted one.
    _takes_any_embedding: ClassVar[bool] = False

    def _keep(self, X: Matrix, model: Any) -> None:
        self._model = model
        self._forget("_fingerprint")
        # A copy, since an edit is recognised by comparing it with the model's.
        self.embedding_ = self._typed(X, model.embedding).copy()

    def _fitted_model(self) -> Any:
        check_is_fitted(self)
        if "_model" not in vars(self):
            raise NotFittedError(
                f"{type(self).__name__} compares new rows with its training rows, which its "
                "attributes do not hold. Fit it, or load a pickle of it."
            )
        return self._model

    def _training_rows(self) -> Matrix:
        return self._model.index.rows

    def _check_borrowed_rows(self, context: Context) -> None:
        """The fingerprint lasts between releases. The checksum is faster, and spares taking it."""
        if self._fingerprint is None:
            return
        rows = self._training_rows()
        checksum = core.checksum(rows, context)
        if self._derived().get("borrowed") == checksum:
            return
        if core.fingerprint(rows, context) != self._fingerprint:
            raise ValueError(
                f"The array that this {type(self).__name__} was fitted on has been changed in "
                "place since. Fit again, or fit on a copy of an array that you will change."
            )
        self._derived()["borrowed"] = checksum

    def _editable_arrays(self) -> dict[str, Matrix]:
        """The documented attributes that `transform` follows, as matrices."""
        # After a fit on Dask there is no embedding in memory to compare one with.
        if not len(self._fitted_model().embedding) or "embedding_" not in vars(self):
            return {}
        return {"embedding_": as_matrix(self.embedding_, "embedding_")}

    def _follow(self, arrays: dict[str, Matrix], context: Context) -> Served:
        model = self._model
        if "embedding_" not in arrays or is_unchanged(arrays["embedding_"], model.embedding):
            return Served(model)
        alignment = core.fit_affine_map(model.embedding, arrays["embedding_"], context)
        if self._takes_any_embedding and not alignment.is_exact:
            return Served(model.replace(embedding=arrays["embedding_"]))
        return Served(model, alignment)

    def _served(self, context: Context) -> Served:
        self._check_borrowed_rows(context)
        arrays = self._editable_arrays()
        key = {name: core.checksum(array, context) for name, array in arrays.items()}
        known_key, served = self._derived().get("served", (None, None))
        if key != known_key:
            served = self._follow(arrays, context)
            self._derived()["served"] = (key, served)
        return served

    def _transform(self, X: Matrix, context: Context) -> Array:
        model, alignment = self._served(context)
        places = model.transform(X, context)
        return places if alignment is None else alignment.apply(places, context)

    def _fitted_coordinates(self) -> Array:
        return self.embedding_.copy()

    def _training_coordinates(self, X: Matrix, context: Context) -> Array:
        return self._model.embedding.copy()

    def _embed_after_fit(self, X: MatrixLike) -> Array:
        if is_dask(X):
            return self.transform(X)
        coordinates = self._fitted_coordinates()
        rows = X.shape[0] if hasattr(X, "shape") else len(X)
        # The subclass may have fitted on a sample.
        return coordinates if len(coordinates) == rows else self.transform(X)

    def _on_demand(self, name: str, make: Callable[[Context], Any]) -> Any:
        """A large attribute: made when it is first read, and left out of pickles."""
        self._fitted_model()
        derived: Fields = self._derived()
        if name not in derived:
            with self._running() as context:
                self._check_borrowed_rows(context)
                derived[name] = make(context)
        return derived[name]

    @property
    def _n_features_out(self) -> int:
        if "embedding_" in vars(self):
            return np.shape(self.embedding_)[-1]
        return self._fitted_model().embedding.shape[1] or len(self._model.eigenvalues)

    def _takes_distances(self) -> bool:
        return getattr(self, "metric", None) == "precomputed"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self._takes_distances()
        tags.input_tags.allow_nan = getattr(self, "metric", None) == "nan_euclidean"
        return tags
