"""The counterparts of ``sklearn.manifold``, and of umap-learn's ``UMAP``."""

from ..metrics import trustworthiness
from ._classical_mds import ClassicalMDS
from ._diffusion_map import DiffusionMap
from ._isomap import Isomap
from ._lle import LocallyLinearEmbedding, locally_linear_embedding
from ._mds import MDS, smacof
from ._spectral_embedding import SpectralEmbedding, spectral_embedding
from ._tsne import TSNE
from ._tsne_affinities import tsne_affinities
from ._umap import UMAP

LLE = LocallyLinearEmbedding

__all__ = [
    "LLE",
    "MDS",
    "TSNE",
    "UMAP",
    "ClassicalMDS",
    "DiffusionMap",
    "Isomap",
    "LocallyLinearEmbedding",
    "SpectralEmbedding",
    "locally_linear_embedding",
    "smacof",
    "spectral_embedding",
    "trustworthiness",
    "tsne_affinities",
]
