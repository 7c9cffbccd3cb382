"""t-SNE's affinities as a stage of their own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._estimator.input import as_matrix, like
from .._estimator.measures import describe_metric
from .._estimator.rules import POSITIVE, Rule, one_of
from .._estimator.types import Fields, Matrix, MatrixLike, Measure
from .._runtime.dispatch import core
from .._runtime.progress import running

_APPROXIMATE = {"auto": None, "exact": False, "approximate": True}


def _are_perplexities(values: Any) -> bool:
    is_list = isinstance(values, list | tuple) or (
        isinstance(values, np.ndarray) and values.ndim == 1
    )
    return is_list and len(values) > 0 and all(map(POSITIVE.accepts, values))


PERPLEXITY = POSITIVE | Rule("a list of such numbers", _are_perplexities)
NEIGHBORS = one_of(*_APPROXIMATE)


def affinity_options(
    X: Matrix, perplexity: Any, metric: Measure, metric_params: Fields | None, neighbors: str
) -> core.TsneOptions:
    return core.TsneOptions(
        perplexity=np.array(perplexity, np.float64, ndmin=1),
        metric=describe_metric(X, metric, metric_params),
        approximate_neighbors=_APPROXIMATE[neighbors],
    )


def tsne_affinities(
    X: MatrixLike,
    perplexity: float | Sequence[float] = 30.0,
    *,
    metric: Measure = "euclidean",
    metric_params: Fields | None = None,
    neighbors: str = "auto",
    n_jobs: int | None = None,
) -> Any:
    """Return t-SNE's affinities between the rows of `X`: a symmetric CSR array that sums to 1.

    The parameters are those of `TSNE`. ``TSNE(...).fit(X, affinities=P)`` then skips its search for
    neighbours, and gives the map that it would have given.
    """
    PERPLEXITY.check("perplexity", perplexity)
    NEIGHBORS.check("neighbors", neighbors)
    X = as_matrix(X)
    options = affinity_options(X, perplexity, metric, metric_params, neighbors)
    with running("tsne_affinities", n_jobs) as context:
        joint = core.tsne_affinities(X, options, context).joint
    # SciPy would widen the columns to the type of the starts.
    starts = joint.starts.astype(np.int32 if joint.starts[-1] < 2**31 else np.int64)
    return sp.csr_array((like(X, joint.values), joint.indices, starts), (joint.cols, joint.cols))
