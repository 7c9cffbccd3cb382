"""Metrics and kernels as users name them, in the core's terms."""

import math
from copy import deepcopy

import numpy as np
from sklearn.gaussian_process.kernels import Kernel as GaussianProcessKernel

from .._runtime.dispatch import core
from .._runtime.progress import running
from . import dask_summary
from .input import as_matrix, is_dask, own_copy
from .pair_values import BOOLEAN_METRICS, PairValues
from .rules import FINITE, FUNCTION, KEYWORDS, NONE, POSITIVE, at_least, between, one_of
from .types import Array, Fields, Matrix, Measure

_ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan", "matching": "hamming"}
_NATIVE = (
    "euclidean",
    "sqeuclidean",
    "manhattan",
    "chebyshev",
    "minkowski",
    "cosine",
    "correlation",
    "haversine",
    "braycurtis",
    "canberra",
    "hamming",
    *BOOLEAN_METRICS,
)
#: The keyword of the metrics that have scales.
_SCALES = {"seuclidean": "V", "mahalanobis": "VI"}

METRIC = one_of(*_NATIVE, *_SCALES, *_ALIASES, "nan_euclidean", "precomputed") | FUNCTION
MINKOWSKI_P = POSITIVE | between(math.inf, math.inf)
KERNEL_RULES = {
    "kernel": one_of("linear", "poly", "rbf", "laplacian", "sigmoid", "cosine", "precomputed")
    | FUNCTION,
    "gamma": at_least(0) | NONE,
    "degree": at_least(0),
    "coef0": FINITE,
    "kernel_params": KEYWORDS,
}


def describe_metric(
    X: Matrix, metric: Measure, params: Fields | None = None, p: float = 2
) -> core.Metric:
    """Two metrics take their default scales from `X`: all the training rows, here or on Dask."""
    METRIC.check("metric", metric)
    KEYWORDS.check("metric_params", params)
    params = _own(params)
    if callable(metric):
        return core.Metric(kind="custom", function=PairValues(metric, params))
    name = _ALIASES.get(metric, metric)
    if name == "minkowski":
        MINKOWSKI_P.check("p", params.setdefault("p", p))
        if len(params) == 1:
            return core.Metric(kind=name, p=float(params["p"]))
    if name == "precomputed" or (name in _NATIVE and not params):
        return core.Metric(kind=name)
    # Left to each block, these would differ from one block to the next.
    if name == "seuclidean" and "V" not in params:
        params["V"] = _column_scales(X)
    if name == "mahalanobis" and "VI" not in params:
        params["VI"] = _inverse_covariance(X, params.pop("V", None))
    if name in _SCALES and params.keys() == {_SCALES[name]}:
        scales = as_matrix(np.atleast_2d(params[_SCALES[name]]), _SCALES[name])
        return core.Metric(kind=name, scales=own_copy(scales))
    return core.Metric(
        kind="custom",
        function=PairValues(name, params),
        takes_nan=name == "nan_euclidean",
        whole_blocks=True,
    )


def metric_parameters(metric: core.Metric) -> Fields:
    """The reverse of `describe_metric`: an estimator's `metric` and `metric_params`."""
    if isinstance(function := metric.function, PairValues):
        return {"metric": function.measure, "metric_params": function.keywords}
    if metric.scales is not None:
        return {"metric": metric.kind, "metric_params": {_SCALES[metric.kind]: metric.scales}}
    return {
        "metric": metric.kind,
        "metric_params": {"p": metric.p} if metric.kind == "minkowski" else None,
    }


def describe_kernel(
    kernel: Measure, gamma: float | None, degree: float, coef0: float, params: Fields | None
) -> core.Kernel:
    if isinstance(kernel, GaussianProcessKernel):
        # A copy, as `set_params` changes such a kernel in place.
        function = PairValues(deepcopy(kernel), _own(params), on_blocks=True)
        return core.Kernel(kind="custom", function=function, whole_blocks=True)
    if callable(kernel):
        return core.Kernel(kind="custom", function=PairValues(kernel, _own(params)))
    return core.Kernel(kind=kernel, gamma=gamma, degree=degree, coef0=coef0)


def _own(params: Fields | None) -> Fields:
    """A model's own keywords: later changes to the caller's arrays must not reach it."""
    return {
        name: deepcopy(value) if isinstance(value, np.ndarray | list) else value
        for name, value in (params or {}).items()
    }


def _column_scales(X: Matrix) -> Array:
    empty = core.Summary(form="moments")
    with running("seuclidean", 1) as context:
        summary = dask_summary.summarize(X, empty) if is_dask(X) else empty.with_rows(X, context)
    return summary.column_scales()


def _inverse_covariance(X: Matrix, covariance: Matrix | None) -> Array:
    with running("mahalanobis", 1) as context:
        if covariance is not None:
            return core.inverse_covariance(as_matrix(np.atleast_2d(covariance), "V"), context)
        if is_dask(X):
            summary = dask_summary.factor_summary(X, context)
            model = core.pca_from_summary(summary, core.PcaOptions(), context)
        else:
            model = core.fit_pca(X, core.PcaOptions(), context)
        return model.inverse_covariance(context)
