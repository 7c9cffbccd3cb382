"""Small data sets, references and comparisons that several test files use."""

import subprocess
import sys
import textwrap
from pathlib import Path

import lowdim
import numpy as np
import pytest
import sklearn.decomposition
import sklearn.manifold
import sklearn.neighbors
from scipy.spatial.distance import cdist

ROOT = Path(__file__).parent.parent

#: One of each estimator, set up for about a hundred rows.
ESTIMATORS = {
    "pca": lowdim.PCA(2),
    "incremental_pca": lowdim.IncrementalPCA(2, batch_size=25),
    "kernel_pca": lowdim.KernelPCA(2, kernel="rbf", gamma=0.05),
    "classical_mds": lowdim.ClassicalMDS(metric="manhattan"),
    "mds": lowdim.MDS(max_iter=30),
    "ordinal_mds": lowdim.MDS(metric_mds=False, max_iter=10),
    "isomap": lowdim.Isomap(n_neighbors=12),
    "landmark_isomap": lowdim.Isomap(n_neighbors=12, n_landmarks=20),
    "lle": lowdim.LLE(n_neighbors=12),
    "tsne": lowdim.TSNE(perplexity=8, max_iter=300),
    "umap": lowdim.UMAP(n_neighbors=12, n_epochs=50),
    "truncated_svd": lowdim.TruncatedSVD(2),
    "spectral": lowdim.SpectralEmbedding(n_neighbors=12),
    "diffusion": lowdim.DiffusionMap(n_neighbors=12),
}
#: Those whose attributes are their whole model, and which fit on Dask.
PROJECTIONS = {"pca", "incremental_pca", "truncated_svd"}


def twin_of(model):
    """scikit-learn's class of the same name. The test is skipped if there is none."""
    modules = (sklearn.decomposition, sklearn.manifold, sklearn.neighbors)
    twins = [getattr(module, type(model).__name__, None) for module in modules]
    return next(filter(None, twins), None) or pytest.skip("this scikit-learn has no such class")


def sheet(n, seed=0):
    """Points on half a cylinder, and their flat coordinates."""
    flat = np.random.default_rng(seed).random((n, 2)) * [3, 2]
    return np.c_[np.cos(flat[:, 0]), np.sin(flat[:, 0]), flat[:, 1]], flat


def blobs(n, d=5, seed=0):
    labels = np.arange(n) % 3
    return np.random.default_rng(seed).normal(size=(n, d)) + 9 * np.eye(d)[labels], labels


def orthogonal(n, rng, columns=None):
    return np.linalg.qr(rng.normal(size=(n, columns or n)))[0]


def with_singular_values(values, rows, cols, rng):
    return orthogonal(rows, rng, len(values)) * values @ orthogonal(cols, rng, len(values)).T


def double_centred(K):
    K = K - K.mean(0)
    return K - K.mean(1, keepdims=True)


def nearest(X, k, metric="euclidean", **params):
    """Reference neighbours, with ties broken by index."""
    D = cdist(X, X, metric, **params)
    np.fill_diagonal(D, np.inf)
    indices = np.argsort(D, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(D, indices, 1), indices


def assert_close(actual, expected, tolerance=1e-10):
    """Equal to within `tolerance` times the largest expected value."""
    expected = np.asarray(expected, dtype=float)
    assert np.shape(actual) == expected.shape
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * scale, equal_nan=False)


def assert_close_up_to_signs(actual, expected, tolerance=1e-10):
    assert_close(actual * np.where((actual * expected).sum(0) < 0, -1, 1), expected, tolerance)


def assert_orthonormal(columns, tolerance=1e-12):
    assert_close(columns.T @ columns, np.eye(columns.shape[1]), tolerance)


def run_python(*arguments, code=None, **options):
    """Runs a fresh interpreter, and returns it if it succeeded."""
    command = [
        sys.executable,
        *(["-c", textwrap.dedent(code)] if code else []),
        *map(str, arguments),
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done
