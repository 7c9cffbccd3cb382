"""Fast, exact dimensionality reduction on a CPU, with scikit-learn's interface."""

from importlib import import_module
from importlib.metadata import version
from types import ModuleType

from . import decomposition, graph, linalg, manifold, metrics, neighbors, pairwise
from ._estimator.stored import register_moved_modules
from ._patch import patch_sklearn, unpatch_sklearn
from ._runtime.config import get_cmake_dir, get_include, show_config
from ._runtime.progress import profile
from .decomposition import PCA, IncrementalPCA, KernelPCA, TruncatedSVD
from .manifold import (
    LLE,
    MDS,
    TSNE,
    UMAP,
    ClassicalMDS,
    DiffusionMap,
    Isomap,
    LocallyLinearEmbedding,
    SpectralEmbedding,
    spectral_embedding,
)
from .neighbors import KNeighborsTransformer
from .neighbors._local_pca import LocalPCA, lattice_period

register_moved_modules()

__version__ = version("lowdim")

__all__ = [
    "LLE",
    "MDS",
    "PCA",
    "TSNE",
    "UMAP",
    "ClassicalMDS",
    "DiffusionMap",
    "IncrementalPCA",
    "Isomap",
    "KNeighborsTransformer",
    "KernelPCA",
    "LocalPCA",
    "LocallyLinearEmbedding",
    "SpectralEmbedding",
    "TruncatedSVD",
    "decomposition",
    "get_cmake_dir",
    "get_include",
    "graph",
    "lattice_period",
    "linalg",
    "manifold",
    "metrics",
    "neighbors",
    "pairwise",
    "patch_sklearn",
    "profile",
    "show_config",
    "spectral_embedding",
    "unpatch_sklearn",
]


def __getattr__(name: str) -> ModuleType:
    # It needs matplotlib, which is optional and slow to import.
    if name == "plot":
        return import_module("lowdim.plot")
    raise AttributeError(f"module 'lowdim' has no attribute {name!r}")
