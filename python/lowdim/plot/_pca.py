"""Plots of fitted PCA models."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from matplotlib.axes import Axes

from .._estimator.input import as_matrix
from .._estimator.rules import FRACTION, NONE, whole
from .._estimator.types import Array, MatrixLike
from ._grid import grid


def cumulative_variance(
    pca: Any, threshold: float | None = 0.95, *, ax: Axes | None = None
) -> Axes:
    """Plot a fitted PCA's running share of the variance, and where it passes `threshold`."""
    (FRACTION | NONE).check("threshold", threshold)
    shares = np.cumsum(pca.explained_variance_ratio_, dtype=float)
    ax = ax or grid(None, 1, 1, (6, 4))[0, 0]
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
    axes = grid(axes, 1, len(shown) + 1)[0]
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
    axes, limits = grid(axes, 2, len(X)), (X.min(), X.max())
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
    axes = grid(axes, 1, len(images))[0]
    for ax, image, deviation in zip(axes, images, deviations, strict=True):
        _show(
            ax,
            image.reshape(shape),
            f"{deviation:+g} sd" if deviation else "mean",
            (images.min(), images.max()),
        )
    axes[0].set_ylabel(f"PC{component + 1}")
    return axes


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
