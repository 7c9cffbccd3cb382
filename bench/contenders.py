"""The ways in which each library is called."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from inputs import Array


@dataclass
class Contender:
    module: str
    #: From the imported module and the input to the answer.
    run: Callable[[Any, Array], Any]

    def __call__(self, X: Array) -> Array:
        return np.asarray(self.run(import_module(self.module), X))


#: What radius="auto" finds for the generated crystal.
LOCAL_RADIUS = 4.05
NEIGHBORS = 15
ALL: dict[str, Any] = {"n_jobs": os.cpu_count()}
SEED: dict[str, Any] = {"random_state": 0}


def estimator(module: str, name: str, **params: Any) -> Contender:
    return Contender(module, lambda m, X: getattr(m, name)(**params).fit_transform(X))


def drop_in(name: str, peers: dict[str, str] | None = None, **params: Any) -> dict[str, Contender]:
    """The same class with the same parameters, from each library that has it."""
    theirs = "sklearn.decomposition" if name.endswith(("PCA", "SVD")) else "sklearn.manifold"
    modules = {"scikit-learn": theirs, **(peers or {}), "lowdim": "lowdim"}
    return {label: estimator(module, name, **params) for label, module in modules.items()}


def in_batches(module: Any, X: Array) -> Array:
    model = module.IncrementalPCA(min(50, X.shape[1]))
    for batch in np.array_split(X, max(len(X) // 1000, 1)):
        model.partial_fit(batch)
    return model.transform(X)


def on_dask(module: Any, X: Array) -> Array:
    blocks = import_module("dask.array").from_array(X, chunks=(5000, -1), name=False)
    return module.PCA(min(50, X.shape[1] - 1)).fit(blocks).transform(blocks).compute()


def local_variances_by_scipy(spatial: Any, X: Array) -> Array:
    """A k-d tree for the pairs, then all the covariances and eigenproblems in batches."""
    i, j = spatial.KDTree(X).query_pairs(LOCAL_RADIUS, output_type="ndarray").T
    gaps, n = X[j] - X[i], len(X)

    def total(values: Array | None, sign: int = 1) -> Array:
        return np.bincount(i, values, n) + sign * np.bincount(j, values, n)

    count = total(None) + 1
    sums = [total(gap, -1) for gap in gaps.T]
    scatter = np.zeros((n, X.shape[1], X.shape[1]))
    for a, b in zip(*np.tril_indices(X.shape[1]), strict=True):
        scatter[:, a, b] = total(gaps[:, a] * gaps[:, b]) - sums[a] * sums[b] / count
    return np.linalg.eigh(scatter)[0][:, ::-1] / np.maximum(count - 1, 1)[:, None]


def nearest_by_lowdim(neighbors: str) -> Contender:
    def run(module: Any, X: Array) -> Array:
        model = module.KNeighborsTransformer(n_neighbors=NEIGHBORS, neighbors=neighbors)
        return model.fit_transform(X).indices.reshape(len(X), -1)[:, 1:]

    return Contender("lowdim", run)


def nearest_by_rinnd(module: Any, X: Array) -> Array:
    return module.RINND(X, n_neighbors=NEIGHBORS, graph_only=True, **SEED, **ALL).neighbor_graph[0]


def landmarks(name: str, count: int, **params: Any) -> dict[str, Contender]:
    return {
        "lowdim exact": estimator("lowdim", name, **params),
        "lowdim": estimator("lowdim", name, n_landmarks=count, **params),
    }


def steered_tsnes(perplexities: list[float], dof: float) -> dict[str, Contender]:
    def by_opentsne(module: Any, X: Array) -> Array:
        affinities = module.affinity.Multiscale(X, perplexities, **SEED, **ALL)
        return module.TSNE(dof=dof, **SEED, **ALL).fit(X, affinities=affinities)

    return {
        "openTSNE": Contender("openTSNE", by_opentsne),
        "lowdim": estimator("lowdim", "TSNE", perplexity=perplexities, dof=dof),
    }


def umaps(**params: Any) -> dict[str, Contender]:
    """umap-learn with its faster and better optimiser."""
    return {
        "umap-learn": estimator("umap", "UMAP", compatibility_layout=False, **SEED, **params),
        "lowdim": estimator("lowdim", "UMAP", **SEED, **params),
    }
