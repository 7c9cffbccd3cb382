"""The scatter plot of an embedding, with its colours and its legend."""

from typing import Any

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.lines import Line2D
from sklearn.utils import check_array

from .._estimator.types import Array, MatrixLike
from ._grid import grid

#: Integers with more distinct values than this are values, not classes.
_MOST_CLASSES = 20
#: The square points that all the dots cover together, about a sixth of the usual axes.
_INK = 12_000
#: A dot is between about a pixel and a legend's marker.
_SIZES = (0.5, 25)
#: With more rows than this, the smallest dots would use more than that ink.
_CROWD = _INK / _SIZES[0]


def embedding(
    Y: MatrixLike,
    color: Any = None,
    *,
    title: str = "",
    legend: bool = True,
    size: Any = None,
    alpha: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Scatter the first two columns of `Y`.

    `color` has a class or a value per row. Text, and up to 20 distinct integers, are classes and
    get a legend; other numbers get a colour bar. Missing ones are grey.

    `size`, in square points, and `alpha` are each a number, or one per row. By default both fall
    as the rows grow, so that dense parts still show as denser.
    """
    Y = check_array(Y, input_name="Y")
    n = len(Y)
    for name, value in {"color": color, "size": size, "alpha": alpha}.items():
        is_single = name != "color" and np.ndim(value) == 0
        if value is not None and not is_single and np.shape(value) != (n,):
            raise ValueError(f"{name} must have one entry for each of the {n} rows.")
    ax = ax or grid(None, 1, 1, (6, 4.8))[0, 0]
    # In a crowd the last rows would hide the first, and a vector file would be huge.
    is_crowded = n > _CROWD
    order = np.random.default_rng(0).permutation(n) if is_crowded else np.arange(n)

    def drawn(value: Any) -> Any:
        return np.asarray(value, float)[order] if np.ndim(value) else value

    def scatter(**colouring: Any) -> Any:
        return ax.scatter(
            Y[order, 0],
            Y[order, 1] if Y.shape[1] > 1 else np.zeros(n),
            s=np.clip(_INK / n, *_SIZES) if size is None else drawn(size),
            alpha=_usual_alpha(n) if alpha is None else drawn(alpha),
            linewidths=0,
            snap=False,  # or dots of one colour would each fill a whole pixel
            rasterized=is_crowded,
            **colouring,
        )

    if color is None:
        scatter()
    elif (classes := _classes(color)) is None:
        palette = plt.get_cmap("viridis").with_extremes(bad="0.7")
        points = scatter(c=drawn(color), cmap=palette, plotnonfinite=True)
        if legend:
            # Not the points themselves, whose alpha would wash the bar out.
            ax.figure.colorbar(ScalarMappable(points.norm, palette), ax=ax)
    else:
        names, codes = classes
        colours = _class_colours(len(names))
        scatter(c=colours[codes[order]])
        if legend and len(names) <= 2 * _MOST_CLASSES:
            _class_legend(ax, names, colours)
    ax.set(xticks=[], yticks=[])
    ax.set_title(title, parse_math=False)
    return ax


def _usual_alpha(rows: int) -> float:
    """It falls more slowly than the crowd grows, or a thin region's lone dots would vanish."""
    return min(1.0, (_CROWD / rows) ** (2 / 3))


def _classes(color: Any) -> tuple[list[str], Array] | None:
    """The classes' names and each row's class, -1 where it is missing; None for values."""
    values = np.asarray(color)
    if values.dtype.kind == "f" and getattr(color, "dtype", None) != "category":
        return None
    if values.dtype.kind in "iub":
        names, codes = np.unique(values, return_inverse=True)
        return (list(map(str, names)), codes) if len(names) <= _MOST_CLASSES else None
    text = np.array([str(value) for value in values])
    known = np.array(
        [
            isinstance(v, str) or t not in ("nan", "None", "<NA>")
            for v, t in zip(values, text, strict=True)
        ]
    )
    names = np.unique(text[known])
    return names.tolist(), np.where(known, np.searchsorted(names, text), -1)


def _class_colours(count: int) -> Array:
    """A colour per class, and then grey."""
    if count > _MOST_CLASSES:
        colours = plt.get_cmap("turbo")(np.linspace(0, 1, count))
    else:
        colours = plt.get_cmap("tab10" if count <= 10 else "tab20")(np.arange(count))
    return np.vstack([colours, (0.7, 0.7, 0.7, 1)])


def _class_legend(ax: Axes, names: list[str], colours: Array) -> None:
    handles = [Line2D([], [], marker="o", linestyle="", color=colour) for colour in colours[:-1]]
    # Set afterwards, a name is neither read as a formula nor hidden for a leading underscore.
    legend = ax.legend(
        handles,
        ["x"] * len(names),
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        frameon=False,
        ncols=1 + len(names) // 16,
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False)
