"""What can be raced: each case has its contenders, its judge and its default input."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import quality
from contenders import (
    ALL,
    LOCAL_RADIUS,
    NEIGHBORS,
    SEED,
    Contender,
    drop_in,
    estimator,
    in_batches,
    landmarks,
    local_variances_by_scipy,
    nearest_by_lowdim,
    nearest_by_rinnd,
    on_dask,
    steered_tsnes,
    umaps,
)
from inputs import Array


@dataclass
class Case:
    #: The first one that runs is the reference that some judges compare with.
    contenders: dict[str, Contender]
    judge: Callable[[Array, Array, Array], quality.Figures]
    data: str
    size: int
    dtype: str = "float64"
    warm_up_rows: int = 300


SPECTRAL: dict[str, Any] = {"n_neighbors": NEIGHBORS, "random_state": 0, "n_jobs": -1}
RBF: dict[str, Any] = {"kernel": "rbf", "gamma": 0.01, **SEED}
LLE: dict[str, Any] = {"n_neighbors": 12, **SEED, **ALL}
MDS: dict[str, Any] = {"init": "classical_mds", **SEED}
INTELEX_PCA = {"intelex": "sklearnex.decomposition"}
TSNE_PEERS = {"intelex": "sklearnex.manifold", "h2pack": "tsne_h2pack"}


CASES = {
    "pca": Case(
        drop_in("PCA", INTELEX_PCA, n_components=0.95), quality.variance_error, "clusters", 200_000
    ),
    "kpca": Case(
        drop_in("KernelPCA", n_components=2, **RBF, **ALL), quality.agreement, "clusters", 4000
    ),
    "mds": Case(drop_in("MDS", **MDS), quality.stress, "clusters", 1000),
    "mds-ordinal": Case(
        drop_in("MDS", metric_mds=False, **MDS),
        partial(quality.stress, ordinal=True),
        "clusters",
        400,
    ),
    "mds-classical": Case(
        drop_in("ClassicalMDS", metric="cityblock"), quality.agreement, "clusters", 2000
    ),
    "isomap": Case(drop_in("Isomap", n_neighbors=10, **ALL), quality.agreement, "roll", 3000),
    "isomap-floyd": Case(
        drop_in("Isomap", n_neighbors=10, path_method="FW", **ALL), quality.agreement, "roll", 1500
    ),
    "lle": Case(drop_in("LocallyLinearEmbedding", **LLE), quality.agreement, "roll", 10_000),
    "lle-modified": Case(
        drop_in("LocallyLinearEmbedding", method="modified", **LLE), quality.agreement, "roll", 2000
    ),
    "tsne": Case(
        drop_in("TSNE", TSNE_PEERS, **SEED, **ALL), quality.neighbor_recall, "clusters", 3000
    ),
    "tsne-scales": Case(
        steered_tsnes([30, 500], 1), quality.map_fidelity, "clusters", 3000, warm_up_rows=600
    ),
    "tsne-tails": Case(steered_tsnes([30], 0.6), quality.map_fidelity, "clusters", 3000),
    "tsne-3d": Case(
        drop_in("TSNE", TSNE_PEERS, n_components=3, **SEED, **ALL),
        quality.neighbor_recall,
        "clusters",
        2000,
    ),
    "umap": Case(umaps(), quality.map_fidelity, "clusters", 10_000, "float32"),
    "umap-topics": Case(
        umaps(n_components=5, min_dist=0.0, metric="cosine"),
        partial(quality.map_fidelity, cosine=True),
        "clusters",
        10_000,
        "float32",
    ),
    "knn": Case(
        {
            "rinnd": Contender("rinnd", nearest_by_rinnd),
            "lowdim exact": nearest_by_lowdim("exact"),
            "lowdim": nearest_by_lowdim("approximate"),
        },
        quality.graph_recall,
        "clusters",
        100_000,
        "float32",
    ),
    "lsa": Case(
        {
            "scikit-learn arpack": estimator(
                "sklearn.decomposition",
                "TruncatedSVD",
                n_components=100,
                algorithm="arpack",
                **SEED,
            )
        }
        | drop_in("TruncatedSVD", n_components=100, **SEED),
        quality.agreement,
        "counts",
        5000,
    ),
    "spectral": Case(
        drop_in("SpectralEmbedding", **SPECTRAL)
        | {
            f"scikit-learn {solver}": estimator(
                "sklearn.manifold", "SpectralEmbedding", eigen_solver=solver, **SPECTRAL
            )
            for solver in ("lobpcg", "amg")
            if solver != "amg" or find_spec("pyamg")
        },
        quality.agreement,
        "roll",
        20_000,
    ),
    "lle-solvers": Case(
        {
            f"lowdim {solver}": estimator("lowdim", "LLE", eigen_solver=solver, **LLE)
            for solver in ("arpack", "chebyshev")
        },
        quality.agreement,
        "clusters",
        5000,
    ),
    "eigh": Case(
        {
            "scipy": Contender("scipy.linalg", lambda m, A: m.eigh(A, driver="evd")[0][::-1]),
            "lowdim": Contender("lowdim.linalg", lambda m, A: m.eigh(A)[0]),
        },
        quality.difference,
        "symmetric",
        2000,
    ),
    "svd": Case(
        {
            "scipy": Contender("scipy.linalg", lambda m, A: m.svd(A, full_matrices=False)[1]),
            "lowdim": Contender("lowdim.linalg", lambda m, A: m.svd(A)[1]),
        },
        quality.difference,
        "symmetric",
        1000,
    ),
    "randomized-svd": Case(
        {
            label: Contender(
                module,
                lambda m, X: m.randomized_svd(X, min(50, min(X.shape) // 2), random_state=0)[1],
            )
            for label, module in {
                "scikit-learn": "sklearn.utils.extmath",
                "lowdim": "lowdim.linalg",
            }.items()
        },
        quality.singular_value_error,
        "clusters",
        100_000,
    ),
    "trustworthiness": Case(
        {
            label: Contender(
                module,
                lambda m, X: m.trustworthiness(
                    X, X @ np.random.default_rng(0).normal(size=(X.shape[1], 2))
                ),
            )
            for label, module in {
                "scikit-learn": "sklearn.manifold",
                "lowdim": "lowdim.manifold",
            }.items()
        },
        quality.difference,
        "clusters",
        5000,
    ),
    "incremental-pca": Case(
        {
            "scikit-learn": Contender("sklearn.decomposition", in_batches),
            "lowdim": Contender("lowdim", in_batches),
        },
        quality.variance_error,
        "clusters",
        100_000,
    ),
    "dask-pca": Case(
        {
            "dask-ml": Contender("dask_ml.decomposition", on_dask),
            "lowdim": Contender("lowdim", on_dask),
        },
        quality.variance_error,
        "clusters",
        100_000,
    ),
    "local-pca": Case(
        {
            "scipy": Contender("scipy.spatial", local_variances_by_scipy),
            "lowdim": Contender(
                "lowdim", lambda m, X: m.LocalPCA(LOCAL_RADIUS).fit(X).explained_variance_
            ),
        },
        quality.difference,
        "crystal",
        100_000,
    ),
    "landmark-isomap": Case(
        landmarks("Isomap", 200, n_neighbors=10), quality.agreement, "roll", 10_000
    ),
    "landmark-kpca": Case(
        landmarks("KernelPCA", 1000, n_components=10, **RBF), quality.agreement, "clusters", 10_000
    ),
    "landmark-classical": Case(
        landmarks("ClassicalMDS", 500, metric="cityblock"), quality.agreement, "clusters", 10_000
    ),
    "landmark-mds": Case(landmarks("MDS", 500), quality.stress, "clusters", 5000),
    "landmark-roll": Case(
        {"lowdim": estimator("lowdim", "Isomap", n_neighbors=10, n_landmarks=200)},
        quality.roll_correlation,
        "roll",
        1_000_000,
    ),
    "tsne-neighbors": Case(
        {
            f"lowdim {mode}": estimator("lowdim", "TSNE", neighbors=mode)
            for mode in ("exact", "approximate")
        },
        quality.neighbor_recall,
        "clusters",
        70_000,
    ),
}
