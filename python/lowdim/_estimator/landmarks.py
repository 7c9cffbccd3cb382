"""What the estimators with `n_landmarks` share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._runtime.dispatch import core
from . import dask, dask_summary
from .measures import with_function
from .rules import NONE, SEED, draw_seed, whole
from .types import Array, Context, Fields, Matrix

LANDMARK_RULES = {"n_landmarks": whole(2) | NONE, "random_state": SEED}


def landmark_options(estimator: Any) -> Fields:
    """Without a `random_state` the landmarks are always the same rows."""
    if estimator.n_landmarks is None:
        return {}
    seed = 0 if estimator.random_state is None else draw_seed(estimator.random_state)
    return {"n_landmarks": estimator.n_landmarks, "landmark_seed": seed}


def kept_rows(X: Matrix, model: Fields) -> Matrix:
    """The rows that new ones are compared with."""
    return X[model["landmarks"]] if len(model["landmarks"]) else X


def landmark_rows_of_dask(estimator: Any, X: Any) -> tuple[Array, Matrix]:
    X = dask.with_known_rows(X)
    landmarks = core.choose_landmarks(
        X.shape[0], estimator.n_components or 1, landmark_options(estimator)
    )
    if len(landmarks) == 0:
        landmarks = np.arange(X.shape[0])
    return landmarks, dask.take_rows(X, landmarks)


def _summarize_features(block: Matrix, kind: Any, rows: Matrix, basis: Fields) -> Fields:
    features = kind._place(rows, with_function(basis), block, dask.ONE_THREAD)
    return core.with_rows({"form": "scatter"}, features, dask.ONE_THREAD)


def spectrum_on_dask(
    estimator: Any,
    X: Any,
    rows: Matrix,
    measure: Fields,
    make_basis: Callable[[Matrix, Fields, Context], Fields],
    context: Context,
) -> Fields:
    """The core's landmark fit, with the features summarised on the workers."""
    k = estimator.n_components
    basis = measure | make_basis(rows, with_function(measure) | {"n_components": k}, context)
    features = dask.reduce_blocks(
        X, _summarize_features, dask_summary.merge, type(estimator), rows, basis
    )
    return core.aligned_spectrum(basis, features, k or len(basis["eigenvalues"]), context)
