"""Judges of an answer, which use nothing of lowdim. Each returns named figures."""

import numpy as np
from inputs import Array
from scipy.linalg import subspace_angles
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.isotonic import isotonic_regression
from sklearn.preprocessing import normalize

Figures = dict[str, float]


def _sample(n: int, size: int) -> Array:
    return np.random.default_rng(0).permutation(n)[:size]


def variance_error(X: Array, Y: Array, reference: Array) -> Figures:
    """The worst relative error in a component's variance."""
    X = X - X.mean(0)
    exact = np.linalg.eigvalsh(X.T @ X if len(X) > X.shape[1] else X @ X.T)[::-1]
    return {"variance error": np.abs((Y**2).sum(0) / exact[: Y.shape[1]] - 1).max()}


def agreement(X: Array, Y: Array, reference: Array) -> Figures:
    """How far the embedding is from the first contender's."""
    return {
        "degrees off": np.degrees(subspace_angles(Y, reference).max()),
        "eigenvalue error": np.abs((Y**2).sum(0) / (reference**2).sum(0) - 1).max(),
    }


def stress(X: Array, Y: Array, reference: Array, ordinal: bool = False) -> Figures:
    """Over the pairs of at most 3,000 rows."""
    rows = _sample(len(X), 3000)
    target, d = pdist(X[rows]), pdist(Y[rows])
    if ordinal:
        d = d[np.argsort(target)]
        target = isotonic_regression(d)
    return {"stress": np.sqrt(((d - target) ** 2).sum() / (target**2).sum())}


def neighbor_recall(X: Array, Y: Array, reference: Array) -> Figures:
    """The share of a row's ten nearest that stay so, over at most 2,000 rows."""
    kept = []
    for rows in np.array_split(_sample(len(X), 2000), 100):
        true, shown = (
            np.argpartition(cdist(Z[rows], Z, "sqeuclidean"), 10)[:, :11] for Z in (X, Y)
        )
        kept += [len(set(a) & set(b)) - 1 for a, b in zip(true, shown, strict=True)]
    return {"neighbor recall": float(np.mean(kept)) / 10}


def map_fidelity(X: Array, Y: Array, reference: Array, cosine: bool = False) -> Figures:
    """That recall, and the rank correlation of the distances among at most 1,000 rows."""
    X = normalize(X) if cosine else X
    rows = _sample(len(X), 1000)
    order = spearmanr(pdist(X[rows]), pdist(Y[rows]))[0]
    return neighbor_recall(X, Y, reference) | {"distance order": order}


def graph_recall(X: Array, indices: Array, reference: Array) -> Figures:
    """The share of the true neighbours that are listed, over at most 1,000 rows."""
    X, k, found = X.astype(float), indices.shape[1], []
    squares = np.einsum("ij,ij->i", X, X)
    for rows in np.array_split(_sample(len(X), 1000), 20):
        true = np.argpartition(squares - 2 * X[rows] @ X.T, k)[:, : k + 1]
        found += [
            len(set(a) & set(b) - {i}) for i, a, b in zip(rows, true, indices[rows], strict=True)
        ]
    return {"recall": float(np.mean(found)) / k}


def roll_correlation(X: Array, Y: Array, reference: Array) -> Figures:
    """How the axes correlate with the Swiss roll's arc length and height."""
    radius, angle = np.hypot(X[:, 0], X[:, 2]), np.arctan2(X[:, 2], X[:, 0])
    t = angle + 2 * np.pi * np.round((radius - angle) / (2 * np.pi))
    along = t * np.hypot(1, t) + np.arcsinh(t)
    return {
        "length correlation": abs(np.corrcoef(Y[:, 0], along)[0, 1]),
        "height correlation": abs(np.corrcoef(Y[:, 1], X[:, 1])[0, 1]),
    }


def difference(X: Array, values: Array, reference: Array) -> Figures:
    """The largest difference from the first contender's numbers, over the largest of them."""
    return {"difference": np.abs(values - reference).max() / np.abs(reference).max()}


def singular_value_error(X: Array, values: Array, reference: Array) -> Figures:
    exact = np.sqrt(
        np.linalg.eigvalsh(X.T @ X if len(X) > X.shape[1] else X @ X.T)[: -len(values) - 1 : -1]
    )
    return {"value error": np.abs(values / exact - 1).max()}
