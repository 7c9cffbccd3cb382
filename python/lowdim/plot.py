"""Plots of embeddings and of fitted PCA models. Needs matplotlib: ``pip install ".[plot]"``.

Each function draws on the axes that it is given, or on a new figure, and returns them.
"""

from collections.abc import Mapping
from time import perf_counter
from typing import Any

import numpy as np
import scipy.sparse as sp
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from sklearn.base import clone
from sklearn.utils import check_array

from ._estimator.input import as_matrix
from ._estimator.rules import FRACTION, NONE, whole
from ._estimator.types import Array, MatrixLike, Measure
from .metrics import trustworthiness
from .pairwise import distance_matrix

__all__ = [
    "compare",
    "component_sweep",
    "components",
    "cumulative_variance",
    "embedding",
    "reconstructions",
    "shepard",
]

#: Integers with more distinct values than this are values, not classes.
_MOST_CLASSES = 20


def embedding(
    Y: MatrixLike,
    color: Any = None,
    *,
    title: str = "",
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Scatter the first two columns of `Y`.

    `color` has a class or a value per row. Text, and up to 20 distinct integers, are classes and
    get a legend; other numbers get a colour bar. Missing ones are grey.
    """
    Y = check_array(Y, input_name="Y")
    if color is not None and np.shape(color) != (len(Y),):
        raise ValueError(f"color must have one entry for each of the {len(Y)} rows.")
    ax = ax or _grid(None, 1, 1, (6, 4.8))[0, 0]
    x, y = Y[:, 0], Y[:, 1] if Y.shape[1] > 1 else np.zeros(len(Y))
    style: dict[str, Any] = {"s": np.clip(12000 / len(Y), 0.5, 25), "linewidths": 0}
    if color is None:
        ax.scatter(x, y, **style)
    elif (classes := _classes(color)) is None:
        palette = plt.get_cmap("viridis").with_extremes(bad="0.7")
        points = ax.scatter(
            x, y, c=np.asarray(color, float), cmap=palette, plotnonfinite=True, **style
        )
        if legend:
            ax.figure.colorbar(points, ax=ax)
    else:
        names, codes = classes
        colours = _class_colours(len(names))
        ax.scatter(x, y, c=colours[codes], **style)
        if legend and len(names) <= 2 * _MOST_CLASSES:
            _class_legend(ax, names, colours)
    ax.set(xticks=[], yticks=[])
    ax.set_title(title, parse_math=False)
    return ax


def cumulative_variance(
    pca: Any, threshold: float | None = 0.95, *, ax: Axes | None = None
) -> Axes:
    """Plot a fitted PCA's running share of the variance, and where it passes `threshold`."""
    (FRACTION | NONE).check("threshold", threshold)
    shares = np.cumsum(pca.explained_variance_ratio_, dtype=float)
    ax = ax or _grid(None, 1, 1, (6, 4))[0, 0]
    ax.plot(np.arange(1, len(shares) + 1), shares)
    if threshold is not None:
        ax.axhline(threshold, color="0.5", linestyle=":")
        if (needed := int(np.searchsorted(shares, threshold, side="right")) + 1) <= len(shares):
            point = (needed, shares[needed - 1])
            ax.plot(*point, "o", color="C1")
            side = 1 if needed < len(shares) / 2 else -1
            text = f"{100 * threshold:g}% with {needed} components"
            ax.annotate(
                text,
                point,
                (8 * side, -18),
                textcoords="offset points",
                ha="left" if side > 0 else "right",
            )
    ax.set(xlabel="components", ylabel="share of the variance", ylim=(0, 1.02))
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    return ax


def components(
    pca: Any, shape: tuple[int, int] | None = None, *, n: int = 5, axes: Any = None
) -> Array:
    """Show a fitted PCA's mean and its first `n` components as images; square without a `shape`."""
    whole(1).check("n", n)
    shape, shown = _image_shape(pca, shape), pca.components_[:n]
    axes = _grid(axes, 1, len(shown) + 1)[0]
    _show(axes[0], pca.mean_.reshape(shape), "mean")
    for i, (ax, component) in enumerate(zip(axes[1:], shown, strict=True)):
        limit, title = np.abs(component).max(), f"PC{i + 1}: {pca.explained_variance_ratio_[i]:.1%}"
        _show(ax, component.reshape(shape), title, (-limit, limit), "RdBu_r")
    return axes


def reconstructions(
    pca: Any, X: MatrixLike, shape: tuple[int, int] | None = None, *, n: int = 10, axes: Any = None
) -> Array:
    """Show the first `n` rows of `X` above their reconstructions, with the mean squared errors."""
    whole(1).check("n", n)
    shape, X = _image_shape(pca, shape), X[:n]
    rebuilt, X = pca.inverse_transform(pca.transform(X)), as_matrix(X)
    X = X.toarray() if sp.issparse(X) else X
    axes, limits = _grid(axes, 2, len(X)), (X.min(), X.max())
    for (top, bottom), original, copy in zip(axes.T, X, np.asarray(rebuilt), strict=True):
        _show(top, original.reshape(shape), "", limits)
        _show(bottom, copy.reshape(shape), f"error {np.mean((copy - original) ** 2):.3g}", limits)
    axes[0, 0].set_ylabel("original")
    axes[1, 0].set_ylabel("rebuilt")
    return axes


def component_sweep(
    pca: Any,
    component: int = 0,
    shape: tuple[int, int] | None = None,
    *,
    deviations: Any = (-3, -2, -1, 0, 1, 2, 3),
    axes: Any = None,
) -> Array:
    """Show the mean moved along one component (counted from 0) by some standard `deviations`."""
    if not 0 <= component < len(pca.components_):
        raise ValueError(
            f"component must be from 0 to {len(pca.components_) - 1}, not {component}."
        )
    shape, step = _image_shape(pca, shape), np.sqrt(pca.explained_variance_[component])
    images = pca.mean_ + np.outer(deviations, step * pca.components_[component])
    axes = _grid(axes, 1, len(images))[0]
    for ax, image, deviation in zip(axes, images, deviations, strict=True):
        _show(
            ax,
            image.reshape(shape),
            f"{deviation:+g} sd" if deviation else "mean",
            (images.min(), images.max()),
        )
    axes[0].set_ylabel(f"PC{component + 1}")
    return axes


def shepard(
    X: MatrixLike,
    Y: MatrixLike,
    *,
    metric: Measure = "euclidean",
    max_rows: int = 200,
    ax: Axes | None = None,
) -> Axes:
    """Plot the distances in `Y` against those in `X`, among a fixed sample of `max_rows` rows."""
    whole(2).check("max_rows", max_rows)
    X, Y = as_matrix(X), as_matrix(Y, "Y")
    if X.shape[0] != Y.shape[0]:
        raise ValueError(f"Y has {Y.shape[0]} rows, but X has {X.shape[0]}.")
    rows = np.random.default_rng(0).permutation(X.shape[0])[:max_rows]
    pairs = np.triu_indices(len(rows), 1)
    given = (
        X[np.ix_(rows, rows)]
        if metric == "precomputed"
        else distance_matrix(X[rows], metric=metric)
    )
    ax = ax or _grid(None, 1, 1, (5, 4.8))[0, 0]
    ax.scatter(
        given[pairs],
        distance_matrix(Y[rows])[pairs],
        s=4,
        linewidths=0,
        alpha=min(1, 40 / len(rows)),
    )
    ax.axline((0, 0), slope=1, color="0.3", linewidth=1)
    ax.set(xlabel="distance in the data", ylabel="distance in the embedding")
    return ax


def compare(estimators: Any, X: MatrixLike, color: Any = None, *, axes: Any = None) -> Array:
    """Fit a copy of each estimator to `X`, and show the embeddings with time and trustworthiness.

    `estimators` is a list, or a dict from titles to estimators.
    """
    named = (
        list(estimators.items())
        if isinstance(estimators, Mapping)
        else [(type(e).__name__, e) for e in estimators]
    )
    axes = _grid(axes, 1, len(named), (3.2, 3.4))[0]
    for ax, (name, estimator) in zip(axes, named, strict=True):
        start = perf_counter()
        Y = clone(estimator).fit_transform(X)
        seconds = perf_counter() - start
        metric = (
            "precomputed" if getattr(estimator, "metric", None) == "precomputed" else "euclidean"
        )
        score = trustworthiness(X, Y, n_neighbors=min(5, (len(Y) - 1) // 2), metric=metric)
        embedding(Y, color, title=str(name), legend=ax is axes[-1], ax=ax)
        ax.set_xlabel(f"{seconds:.2g} s, trustworthiness {score:.3f}")
    return axes


def _grid(axes: Any, rows: int, cols: int, cell: tuple[float, float] = (1.3, 1.55)) -> Array:
    if axes is None:
        size = (cell[0] * cols, cell[1] * rows)
        return plt.subplots(rows, cols, figsize=size, squeeze=False, layout="constrained")[1]
    if np.size(axes) != rows * cols:
        raise ValueError(f"This plot needs {rows} x {cols} axes, but {np.size(axes)} were given.")
    return np.reshape(axes, (rows, cols))


def _image_shape(pca: Any, shape: tuple[int, int] | None) -> tuple[int, int]:
    pixels = len(pca.mean_)
    shape = shape or (round(pixels**0.5), round(pixels**0.5))
    if np.prod(shape) != pixels:
        raise ValueError(f"Rows of {pixels} values do not make {shape} images; give their shape.")
    return shape


def _show(
    ax: Axes,
    image: Array,
    title: str,
    limits: tuple[Any, Any] = (None, None),
    palette: str = "gray",
) -> None:
    ax.imshow(image, cmap=palette, vmin=limits[0], vmax=limits[1])
    ax.set(xticks=[], yticks=[])
    ax.set_title(title, fontsize="small")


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
