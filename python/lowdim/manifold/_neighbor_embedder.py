"""Estimators whose model has a neighbour search to show."""

from .._estimator.embedder import Embedder
from .._estimator.lazy import ReadOnly
from .._estimator.types import Context
from ..neighbors import NeighborIndex


class NeighborEmbedder(Embedder):
    @ReadOnly
    def nbrs_(self) -> NeighborIndex:
        """Searches among the training rows, with the model's own index."""

        def make(context: Context) -> NeighborIndex:
            options = self._model.options
            radius = getattr(options, "radius", None)
            n_neighbors = options.n_neighbors if radius is None else None
            return NeighborIndex._over(self._model.index, n_neighbors, radius, self.n_jobs)

        return self._on_demand("nbrs", make)
