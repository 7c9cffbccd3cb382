"""Plots of embeddings and of fitted PCA models. Needs matplotlib: ``pip install ".[plot]"``.

Each function draws on the axes that it is given, or on a new figure, and returns them.
"""

from ._pca import component_sweep, components, cumulative_variance, reconstructions
from ._quality import compare, shepard
from ._scatter import embedding

__all__ = [
    "compare",
    "component_sweep",
    "components",
    "cumulative_variance",
    "embedding",
    "reconstructions",
    "shepard",
]
