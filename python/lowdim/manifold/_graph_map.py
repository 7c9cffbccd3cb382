"""Estimators whose map is made of a graph's slowest modes."""

from typing import Any

from .._estimator.embedder import Embedder
from .._estimator.input import like
from .._estimator.types import Matrix


class GraphMap(Embedder):
    def _keep(self, X: Matrix, model: Any) -> None:
        super()._keep(X, model)
        self.eigenvalues_ = like(X, model.eigenvalues[0]).copy()
