"""Describes metrics and kernels for the core.

A description is plain data, so that fitted estimators pickle. `with_function` completes it for one
call, where the core must ask Python for blocks of values.
"""

import math
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import pairwise_distances

from .._runtime.dispatch import core
from .._runtime.progress import running
from . import dask_summary
from .input import is_dask
from .rules import FINITE, FUNCTION, KEYWORDS, NONE, POSITIVE, at_least, between, one_of
from .types import Array, Fields, Matrix, Measure

_ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan"}
_NATIVE = (
    "euclidean",
    "sqeuclidean",
    "manhattan",
    "chebyshev",
    "minkowski",
    "cosine",
    "correlation",
)
_BOOLEAN = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
_FOREIGN = (
    "braycurtis",
    "canberra",
    "hamming",
    "haversine",
    "mahalanobis",
    "matching",
    "nan_euclidean",
    "seuclidean",
)

METRIC = one_of(*_NATIVE, *_ALIASES, "precomputed", *_BOOLEAN, *_FOREIGN) | FUNCTION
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
) -> Fields:
    """Two metrics take their default scales from `X`: all the training rows, here or on Dask."""
    METRIC.check("metric", metric)
    KEYWORDS.check("metric_params", params)
    params = _own(params)
    if callable(metric):
        return {"metric": "custom", "measure": metric, "keywords": params}
    name = _ALIASES.get(metric, metric)
    if name == "minkowski":
        (POSITIVE | between(math.inf, math.inf)).check("p", params.setdefault("p", p))
        if len(params) == 1:
            return {"metric": name, "p": float(params["p"])}
    if name == "precomputed" or (name in _NATIVE and not params):
        return {"metric": name}
    # Left to each block, these would differ from one block to the next.
    if name == "seuclidean" and "V" not in params:
        params["V"] = _column_variances(X)
    if name == "mahalanobis" and "V" in params and "VI" not in params:
        params["VI"] = np.linalg.inv(np.atleast_2d(params.pop("V")))
    if name == "mahalanobis" and "VI" not in params:
        params["VI"] = _inverse_covariance(X)
    return {"metric": "custom", "measure": name, "keywords": params}


def describe_kernel(
    kernel: Measure, gamma: float | None, degree: float, coef0: float, params: Fields | None
) -> Fields:
    if callable(kernel):
        return {"kernel": "custom", "measure": kernel, "keywords": _own(params)}
    return {"kernel": kernel, "gamma": gamma, "degree": degree, "coef0": coef0}


def with_function(fields: Fields) -> Fields:
    if "measure" not in fields:
        return fields
    measure = fields["measure"]
    if callable(measure):
        return fields | {"function": partial(_each_pair, measure, fields["keywords"])}
    return fields | {
        "function": partial(_named_distances, measure, fields["keywords"]),
        "takes_nan": measure == "nan_euclidean",
        "whole_blocks": True,
    }


def _own(params: Fields | None) -> Fields:
    """A model's own keywords: later changes to the caller's arrays must not reach it."""
    return {
        name: deepcopy(value) if isinstance(value, np.ndarray | list) else value
        for name, value in (params or {}).items()
    }


def _column_variances(X: Matrix) -> Array:
    """A column that never varies has no scale, and is left out by an infinite one."""
    empty = {"form": "moments"}
    with running("seuclidean", 1) as context:
        summary = (
            dask_summary.summarize(X, empty) if is_dask(X) else core.with_rows(empty, X, context)
        )
    squares = summary["squares"]
    return np.where(squares > 0, squares / max(summary["count"] - 1, 1), np.inf)


def _inverse_covariance(X: Matrix) -> Array:
    """Directions without variance are left out, as whitening leaves them out."""
    with running("mahalanobis", 1) as context:
        if is_dask(X):
            fit = core.pca_from_summary(dask_summary.factor_summary(X, context), {}, context)
        else:
            fit = core.fit_pca(X, {}, context)
        variances = fit["explained_variance"]
        inverses = 1 / np.where(variances > 0, variances, np.inf)
        model = fit | {"explained_variance": inverses, "noise_variance": 0.0, "whiten": False}
        return core.pca_covariance(model, False, context)


def _each_pair(function: Callable[..., Any], keywords: Fields, A: Array, B: Array) -> Array:
    return np.array([[function(a, b, **keywords) for b in B] for a in A], dtype=np.float64)


def _named_distances(name: str, keywords: Fields, A: Array, B: Array) -> Array:
    if name in _BOOLEAN:
        A, B = A != 0, B != 0
    return pairwise_distances(A, B, metric=name, **keywords)
