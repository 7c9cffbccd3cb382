"""The counterparts of ``sklearn.manifold``."""

from ..metrics import trustworthiness
from ._classical_mds import ClassicalMDS
from ._isomap import Isomap
from ._lle import LocallyLinearEmbedding, locally_linear_embedding
from ._mds import MDS, smacof
from ._tsne import TSNE

LLE = LocallyLinearEmbedding

__all__ = [
    "LLE",
    "MDS",
    "TSNE",
    "ClassicalMDS",
    "Isomap",
    "LocallyLinearEmbedding",
    "locally_linear_embedding",
    "smacof",
    "trustworthiness",
]
