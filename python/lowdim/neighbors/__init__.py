"""Neighbour search, for dense and sparse rows, and the PCA of each neighbourhood.

Results are nearest first, and ties go to the lower index. Without queries, each row of the data is
sought among the others: it is never its own neighbour, but its duplicates are.
"""

from ._index import NeighborIndex, knn, radius_neighbors
from ._transformer import KNeighborsTransformer

__all__ = ["KNeighborsTransformer", "NeighborIndex", "knn", "radius_neighbors"]
