"""UMAP's inputs besides the rows, in the core's terms."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from .._estimator.input import as_matrix
from .._estimator.measures import describe_metric
from .._estimator.types import Array, Fields, Matrix, Measure
from .._runtime.dispatch import core
from ._umap_parameters import KEYWORD_ALIASES, METRIC_ALIASES

_UNKNOWN = -1


def umap_metric(X: Matrix, metric: Measure, keywords: Fields | None) -> core.Metric:
    if callable(metric):
        return describe_metric(X, metric, keywords)
    renamed = {KEYWORD_ALIASES.get(name, name): value for name, value in (keywords or {}).items()}
    return describe_metric(X, METRIC_ALIASES.get(metric, metric), renamed)


def _is_unknown(label: Any) -> bool:
    try:
        return bool(label is None or label != label or label == _UNKNOWN)
    except TypeError:  # pandas' NA has no truth value
        return True


def class_codes(y: Any) -> Array:
    """A column with a number for each label, and -1 for those that are -1, missing or masked."""
    # As objects, since NumPy would turn a -1 among strings into a string.
    labels: Any = np.ma.asarray(y, dtype=object)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(
            f"Classes must be one label for each row, but y has the shape {labels.shape}. "
            "For other targets, set target_metric."
        )
    listed = labels.tolist()
    codes = {
        label: _UNKNOWN if _is_unknown(label) else code
        for code, label in enumerate(dict.fromkeys(listed))
    }
    return np.array([codes[label] for label in listed], dtype=np.float64)[:, None]


def target_values(y: Any) -> Matrix:
    return as_matrix(np.reshape(np.asarray(y), (-1, 1)) if np.ndim(y) == 1 else y, "y")


def neighbor_distances(lists: tuple[Any, ...] | None, rows: int) -> Matrix | None:
    """Lists of neighbours as sparse distances. An index of -1 or an infinite distance is a gap."""
    if lists is None or lists[0] is None:
        return None
    indices, distances = np.asarray(lists[0]), np.asarray(lists[1], dtype=np.float64)
    if indices.ndim != 2 or len(indices) != rows or distances.shape != indices.shape:
        raise ValueError(
            f"precomputed_knn must hold indices and distances of one shape, for the {rows} rows. "
            f"Got the shapes {indices.shape} and {distances.shape}."
        )
    if indices.dtype.kind not in "iu" or ((indices < -1) | (indices >= rows)).any():
        raise ValueError(f"The indices in precomputed_knn must be integers from -1 to {rows - 1}.")
    order = np.argsort(indices, axis=1, kind="stable")
    indices, distances = (np.take_along_axis(a, order, 1) for a in (indices, distances))
    kept = (indices >= 0) & (distances != np.inf)
    # SciPy would add up the distances of an index that is listed twice.
    kept[:, 1:] &= indices[:, 1:] != indices[:, :-1]
    starts = np.r_[0, np.cumsum(kept.sum(1))]
    return sp.csr_array((distances[kept], indices[kept], starts), (rows, rows))
