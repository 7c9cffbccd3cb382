"""Matrices of distances and kernel values. They are float32 if all the input is."""

from typing import Any

from ._estimator.input import as_matrix, as_optional_matrix
from ._estimator.measures import KERNEL_RULES, describe_kernel, describe_metric
from ._estimator.types import Array, Fields, MatrixLike, Measure
from ._runtime.dispatch import core
from ._runtime.progress import running

__all__ = ["distance_matrix", "kernel_matrix"]


def distance_matrix(
    X: MatrixLike,
    Y: MatrixLike | None = None,
    metric: Measure = "euclidean",
    *,
    n_jobs: int | None = None,
    **metric_params: Any,
) -> Array:
    """Return the distances from the rows of `X` to those of `Y`, or among those of `X`.

    `metric` is any scikit-learn metric or a function of two rows; other keywords go to it.
    """
    X, Y = as_matrix(X), as_optional_matrix(Y, "Y")
    measure = describe_metric(X if Y is None else Y, metric, metric_params)
    with running("distance_matrix", n_jobs) as context:
        return core.distance_matrix(X, Y, measure, context)


def kernel_matrix(
    X: MatrixLike,
    Y: MatrixLike | None = None,
    kernel: Measure = "linear",
    *,
    gamma: float | None = None,
    degree: float = 3,
    coef0: float = 1,
    kernel_params: Fields | None = None,
    n_jobs: int | None = None,
) -> Array:
    """Return the kernel between the rows of `X` and those of `Y`, or among those of `X`.

    The kernels and their parameters are those of `lowdim.KernelPCA`.
    """
    values = (kernel, gamma, degree, coef0, kernel_params)
    for (name, rule), value in zip(KERNEL_RULES.items(), values, strict=True):
        rule.check(name, value)
    X, Y = as_matrix(X), as_optional_matrix(Y, "Y")
    with running("kernel_matrix", n_jobs) as context:
        return core.kernel_matrix(X, Y, describe_kernel(*values), context)
