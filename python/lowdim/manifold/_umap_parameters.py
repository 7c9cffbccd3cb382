"""umap-learn's parameters, in its order, and what lowdim accepts for each."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._estimator.measures import METRIC
from .._estimator.rules import (
    KEYWORDS,
    N_JOBS,
    NEIGHBOR_SEARCH,
    NONE,
    POSITIVE,
    RADIUS,
    SEED,
    VERBOSE,
    Rule,
    at_least,
    between,
    one_of,
    whole,
)
from .._estimator.types import Fields, MatrixLike, Measure, Seed

#: The core's start for each name.
STARTS = {
    "auto": "auto",
    "recursive": "auto",
    "spectral": "spectral",
    "tswspectral": "spectral",
    "pca": "pca",
    "random": "random",
}
#: umap-learn's spellings of metrics and of their keywords.
METRIC_ALIASES = {
    "taxicab": "manhattan",
    "linf": "chebyshev",
    "linfty": "chebyshev",
    "linfinity": "chebyshev",
    "standardised_euclidean": "seuclidean",
    "wminkowski": "minkowski",
    "weighted_minkowski": "minkowski",
    "sokalmichener": "rogerstanimoto",
}
KEYWORD_ALIASES = {"sigma": "V", "vinv": "VI"}


def _only(value: object, lacking: str) -> Rule:
    return Rule(
        f"{value!r}, since lowdim has no {lacking}", lambda v: np.isscalar(v) and v == value
    )


_METRIC = METRIC | one_of(*METRIC_ALIASES)
RULES = {
    "n_neighbors": whole(2),
    "n_components": whole(1),
    "metric": _METRIC,
    "metric_kwds": KEYWORDS,
    "output_metric": _only("euclidean", "maps in other spaces"),
    "n_epochs": whole(0) | NONE,
    "learning_rate": at_least(0),
    "init": one_of(*STARTS) | Rule("an array", lambda v: np.ndim(v) == 2),
    "min_dist": at_least(0),
    "spread": POSITIVE,
    "n_jobs": N_JOBS,
    "set_op_mix_ratio": between(0, 1),
    "local_connectivity": at_least(0),
    "repulsion_strength": at_least(0),
    "negative_sample_rate": whole(0),
    "a": POSITIVE | NONE,
    "b": POSITIVE | NONE,
    "random_state": SEED,
    "target_n_neighbors": whole(2) | between(-1, -1),
    "target_metric": one_of("categorical") | _METRIC,
    "target_metric_kwds": KEYWORDS,
    "target_weight": between(0, 1),
    "transform_mode": _only("embedding", "graph of new rows"),
    "verbose": VERBOSE,
    "densmap": _only(False, "densMAP"),
    "output_dens": _only(False, "densMAP"),
    "disconnection_distance": RADIUS | NONE,
    "precomputed_knn": Rule(
        "a tuple of indices and distances", lambda v: isinstance(v, tuple | list) and len(v) >= 2
    )
    | NONE,
    "umato": _only(False, "UMATO"),
    "neighbors": NEIGHBOR_SEARCH,
}


@dataclass(eq=False, repr=False)
class UmapParameters:
    """Those that have no rule only tune umap-learn's own code, and change nothing."""

    n_neighbors: int = 15
    n_components: int = 2
    metric: Measure = "euclidean"
    metric_kwds: Fields | None = None
    output_metric: str = "euclidean"
    output_metric_kwds: Any = None
    n_epochs: int | None = None
    learning_rate: float = 1.0
    init: str | MatrixLike = "auto"
    min_dist: float = 0.1
    spread: float = 1.0
    low_memory: Any = True
    n_jobs: int | None = -1
    set_op_mix_ratio: float = 1.0
    local_connectivity: float = 1.0
    repulsion_strength: float = 1.0
    negative_sample_rate: int = 5
    transform_queue_size: Any = 4.0
    a: float | None = None
    b: float | None = None
    random_state: Seed = None
    angular_rp_forest: Any = False
    target_n_neighbors: int = -1
    target_metric: Measure = "categorical"
    target_metric_kwds: Fields | None = None
    target_weight: float = 0.5
    transform_seed: Any = 42
    transform_mode: str = "embedding"
    force_approximation_algorithm: Any = False
    verbose: int = False
    tqdm_kwds: Any = None
    unique: Any = False
    densmap: bool = False
    dens_lambda: Any = 2.0
    dens_frac: Any = 0.3
    dens_var_shift: Any = 0.1
    output_dens: bool = False
    disconnection_distance: float | None = None
    precomputed_knn: tuple[Any, ...] | None = (None, None, None)
    compatibility_layout: Any = None
    optimizer: Any = None
    negative_selection_range: Any = "auto"
    negative_sample_scale: Any = None
    exclude_graph_neighbors: Any = False
    negative_sample_scale_adaptation_samples: Any = 128
    recursive_coarsening_ratio: Any = 4
    nearest_neighbor_backend: Any = "auto"
    coarse_layout_weights: Any = "transition"
    coarsen_on_layout_weights: Any = True
    init_rescale: Any = "balance"
    init_scale_factor: Any = 1.0
    recursive_init_kwds: Any = None
    umato: bool = False
    umato_n_hubs: Any = None
    umato_global_epochs: Any = None
    neighbors: str = "approximate"
