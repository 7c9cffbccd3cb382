"""The axes that a plot draws on."""

from typing import Any

import numpy as np
from matplotlib import pyplot as plt

from .._estimator.types import Array


def grid(axes: Any, rows: int, cols: int, cell: tuple[float, float] = (1.3, 1.55)) -> Array:
    if axes is None:
        size = (cell[0] * cols, cell[1] * rows)
        return plt.subplots(rows, cols, figsize=size, squeeze=False, layout="constrained")[1]
    if np.size(axes) != rows * cols:
        raise ValueError(f"This plot needs {rows} x {cols} axes, but {np.size(axes)} were given.")
    return np.reshape(axes, (rows, cols))
