"""The metrics and kernels that run in Python, as the core calls them: on two blocks of rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import pairwise_distances

from .types import Array, Fields

BOOLEAN_METRICS = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")


@dataclass(frozen=True, eq=False)
class PairValues:
    #: The name of a scikit-learn metric, or a function.
    measure: Any
    keywords: Fields
    #: Whether the function takes two blocks, and not two rows.
    on_blocks: bool = False

    def __call__(self, A: Array, B: Array) -> Array:
        if self.on_blocks:
            return np.asarray(self.measure(A, B, **self.keywords), dtype=np.float64)
        if callable(self.measure):
            values = [[self.measure(a, b, **self.keywords) for b in B] for a in A]
            return np.array(values, dtype=np.float64)
        if self.measure in BOOLEAN_METRICS:
            return pairwise_distances(A != 0, B != 0, metric=self.measure, **self.keywords)
        return pairwise_distances(A, B, metric=self.measure, **self.keywords)
