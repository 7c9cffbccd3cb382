"""The model that follows a KernelPCA's attributes, after they have been edited."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from .._estimator.embedder import eigenpair_edits, is_unchanged
from .._estimator.input import as_matrix, as_vector, is_dask
from .._estimator.types import Array, Context, Fields, Matrix
from .._runtime.dispatch import core


def editable_arrays(estimator: Any, model: core.KernelPcaModel) -> dict[str, Matrix]:
    attributes = vars(estimator)
    arrays = {"eigenvalues": as_vector(estimator.eigenvalues_, "eigenvalues_")[None]}
    # After a fit on Dask they are lazy, or absent.
    if "eigenvectors_" in attributes and not is_dask(estimator.eigenvectors_):
        vectors = as_matrix(estimator.eigenvectors_, "eigenvectors_", ensure_min_features=0)
        arrays["eigenvectors"] = vectors.T
    if (gamma := getattr(estimator, "gamma_", None)) is not None:
        arrays["gamma"] = np.array([[gamma]], dtype=np.float64)
    if model.kernel.kind == "precomputed" or "X_fit_" not in attributes:
        return arrays
    if estimator.X_fit_ is not (training := model.training):
        arrays["training"] = as_matrix(estimator.X_fit_, "X_fit_")
    elif sp.issparse(training):
        # The core sees an edit of a dense array itself, but may have converted this one.
        arrays["training"] = training
    return arrays


def followed(
    model: core.KernelPcaModel, values: Array, arrays: dict[str, Matrix], context: Context
) -> core.KernelPcaModel:
    """`values` are the eigenvalues in the attribute's own type, which sets their rounding."""
    vectors = arrays["eigenvectors"].T if "eigenvectors" in arrays else None
    model = _with_eigenpairs(model, values, vectors, context)
    edits: Fields = {}
    if "training" in arrays:
        edits["training"] = arrays["training"]
    if "gamma" in arrays and arrays["gamma"].item() != model.kernel.gamma:
        edits["kernel"] = model.kernel.replace(gamma=arrays["gamma"].item())
    return model.replace(**edits) if edits else model


def with_pre_image_arrays(estimator: Any, model: core.KernelPcaModel) -> core.KernelPcaModel:
    edits = {}
    for name, field in (("dual_coef_", "dual_coef"), ("X_transformed_fit_", "anchors")):
        array = as_matrix(getattr(estimator, name), name, ensure_min_features=0)
        if not is_unchanged(array, getattr(model, field)):
            edits[field] = array
    return model.replace(**edits) if edits else model


def _with_eigenpairs(
    model: core.KernelPcaModel, values: Array, vectors: Array | None, context: Context
) -> core.KernelPcaModel:
    if not len(model.landmarks):
        edits = eigenpair_edits(model, values, vectors)
        return model.replace(**edits) if edits else model
    fitted = model.eigenvector_rows(model.embedding) if len(model.embedding) else None
    same_vectors = vectors is None or fitted is None or is_unchanged(vectors, fitted)
    if same_vectors and is_unchanged(values, model.eigenvalues):
        return model
    return model.with_whole_eigenpairs(values, vectors, context)
