"""Describes metrics and kernels for the core.

A description is plain data, so that fitted estimators pickle. `with_function` completes it for one
call, where the core must ask Python for blocks of values.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.metrics import pairwise_distances

from ._rules import FINITE, FUNCTION, KEYWORDS, NONE, POSITIVE, at_least, between, one_of
from ._types import Array, Fields, Matrix, Measure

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
    """`X` holds the training rows, from which two metrics take their default scales."""
    METRIC.check("metric", metric)
    KEYWORDS.check("metric_params", params)
    params = dict(params or {})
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
        params["V"] = _dense(X).var(axis=0, ddof=1)
    if name == "mahalanobis" and "VI" not in params:
        covariance = params.pop("V") if "V" in params else np.cov(_dense(X), rowvar=False)
        params["VI"] = np.linalg.inv(np.atleast_2d(covariance))
    return {"metric": "custom", "measure": name, "keywords": params}


def describe_kernel(
    kernel: Measure, gamma: float | None, degree: float, coef0: float, params: Fields | None
) -> Fields:
    if callable(kernel):
        return {"kernel": "custom", "measure": kernel, "keywords": dict(params or {})}
    return {"kernel": kernel, "gamma": gamma, "degree": degree, "coef0": coef0}


def with_function(fields: Fields) -> Fields:
    if "measure" not in fields:
        return fields
    measure = fields["measure"]
    block = _each_pair if callable(measure) else _named_distances
    return fields | {"function": partial(block, measure, fields["keywords"])}


def _dense(X: Matrix) -> Array:
    return np.asarray(X.toarray() if sp.issparse(X) else X, dtype=np.float64)


def _each_pair(function: Callable[..., Any], keywords: Fields, A: Array, B: Array) -> Array:
    return np.array([[function(a, b, **keywords) for b in B] for a in A], dtype=np.float64)


def _named_distances(name: str, keywords: Fields, A: Array, B: Array) -> Array:
    if name in _BOOLEAN:
        A, B = A != 0, B != 0
    return pairwise_distances(A, B, metric=name, **keywords)
