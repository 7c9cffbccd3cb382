"""Neighbour graphs and exact shortest paths."""

from typing import Any, cast

import numpy as np
import scipy.sparse as sp

from ._estimator.input import as_matrix, float_type, like
from ._estimator.measures import describe_metric
from ._estimator.rules import FLAG, RADIUS, one_of, whole
from ._estimator.types import Array, MatrixLike, Measure
from ._runtime.dispatch import core
from ._runtime.progress import running

__all__ = ["neighbor_graph", "shortest_paths"]

PATH_METHOD = one_of("auto", "FW", "D")


def describe_neighborhood(n_neighbors: int | None, radius: float | None) -> core.Neighborhood:
    if n_neighbors is not None and radius is not None:
        raise ValueError(
            "Both n_neighbors and radius are provided; set n_neighbors=None to use the radius."
        )
    if radius is None:
        whole(1).check("n_neighbors", n_neighbors)
        return core.Neighborhood(k=cast(int, n_neighbors))
    RADIUS.check("radius", radius)
    return core.Neighborhood(radius=radius)


def neighbor_graph(
    X: MatrixLike,
    n_neighbors: int | None = None,
    *,
    radius: float | None = None,
    metric: Measure = "euclidean",
    n_jobs: int | None = None,
    **metric_params: Any,
) -> Any:
    """Return a symmetric CSR array of distances that joins each row to its neighbours.

    Give either `n_neighbors` or `radius`. Two rows are joined if either is near the other.
    An edge between duplicates is a stored zero. `metric` is as in `lowdim.neighbors.knn`.
    """
    X = as_matrix(X)
    wanted = describe_neighborhood(n_neighbors, radius)
    with running("neighbor_graph", n_jobs) as context:
        graph = core.neighbor_graph(X, wanted, describe_metric(X, metric, metric_params), context)
    return sp.csr_array(
        (like(X, graph.values), graph.indices, graph.starts), (X.shape[0], X.shape[0])
    )


def shortest_paths(
    graph: MatrixLike,
    sources: Any = None,
    *,
    method: str = "auto",
    unweighted: bool = False,
    n_jobs: int | None = None,
) -> Array:
    """Return the shortest distances from each of the `sources` (by default all) to every vertex.

    The stored entries of a sparse `graph` are its edges, zeros included; in a dense one, zero,
    infinity and a mask mean no edge. Edges go both ways, and unreachable vertices are at infinity.
    `method` is "FW" (Floyd-Warshall), "D" (Dijkstra) or "auto" (the fastest). With `unweighted`,
    the result counts edges. A single source gives a single row.
    """
    PATH_METHOD.check("method", method)
    FLAG.check("unweighted", unweighted)
    graph = as_matrix(graph.filled(0) if np.ma.isMaskedArray(graph) else graph, "graph")
    if not sp.issparse(graph):
        graph = as_matrix(
            sp.csr_array(np.where(graph == np.inf, 0, graph).astype(float_type(graph))), "graph"
        )
    options = core.PathOptions(method=method, unweighted=bool(unweighted))
    if sources is not None:
        sources = np.asarray(sources)
        if sources.ndim > 1 or (sources.size and sources.dtype.kind not in "iu"):
            raise ValueError("sources must be a vertex number or a list of them.")
        options = options.replace(sources=sources.ravel())
    with running("shortest_paths", n_jobs) as context:
        distances = core.shortest_paths(graph, options, context)
    return distances[0] if sources is not None and sources.ndim == 0 else distances
