"""Fast, exact dimensionality reduction on a CPU, with scikit-learn's interface."""

from importlib.metadata import version

from . import decomposition, graph, linalg, manifold, neighbors, pairwise
from ._config import get_cmake_dir, get_include, show_config
from ._patch import patch_sklearn, unpatch_sklearn
from ._progress import profile
from .decomposition import PCA, KernelPCA
from .manifold import LLE, MDS, TSNE, ClassicalMDS, Isomap, LocallyLinearEmbedding

__version__ = version("lowdim")

__all__ = [
    "LLE",
    "MDS",
    "PCA",
    "TSNE",
    "ClassicalMDS",
    "Isomap",
    "KernelPCA",
    "LocallyLinearEmbedding",
    "decomposition",
    "get_cmake_dir",
    "get_include",
    "graph",
    "linalg",
    "manifold",
    "neighbors",
    "pairwise",
    "patch_sklearn",
    "profile",
    "show_config",
    "unpatch_sklearn",
]
