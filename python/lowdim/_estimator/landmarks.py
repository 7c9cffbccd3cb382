"""What the estimators with `n_landmarks` share."""

from typing import Any

import numpy as np

from .._runtime.dispatch import core
from .._runtime.progress import ONE_THREAD
from . import dask, dask_summary
from .rules import NONE, SEED, draw_seed, whole
from .types import Array, Matrix

LANDMARK_RULES = {"n_landmarks": whole(2) | NONE, "random_state": SEED}


def landmark_options(estimator: Any) -> core.LandmarkOptions:
    """Without a `random_state` the landmarks are always the same rows."""
    if estimator.n_landmarks is None or estimator.random_state is None:
        return core.LandmarkOptions(count=estimator.n_landmarks)
    return core.LandmarkOptions(count=estimator.n_landmarks, seed=draw_seed(estimator.random_state))


def landmark_rows_of_dask(estimator: Any, X: Any) -> tuple[Array, Matrix]:
    if estimator.n_landmarks is None:
        raise TypeError(
            f"On a Dask array, {type(estimator).__name__} needs n_landmarks. Or fit it on a sample."
        )
    X = dask.with_known_rows(X)
    chosen = core.choose_landmarks(
        X.shape[0], estimator.n_components or 1, landmark_options(estimator)
    )
    landmarks = np.array(chosen or range(X.shape[0]))
    return landmarks, dask.take_rows(X, landmarks)


def _summarize_features(block: Matrix, basis: Any) -> core.Summary:
    return core.Summary(form="scatter").with_rows(basis.transform(block, ONE_THREAD), ONE_THREAD)


def features_on_dask(X: Any, basis: core.KernelPcaModel | core.ClassicalMdsModel) -> core.Summary:
    """The summary of every row's features under the landmarks, joined on the workers."""
    return dask.reduce_blocks(X, _summarize_features, dask_summary.merge, basis)
