"""The counterparts of ``sklearn.decomposition``."""

from ._kernel_pca import KernelPCA
from ._pca import PCA

__all__ = ["PCA", "KernelPCA"]
