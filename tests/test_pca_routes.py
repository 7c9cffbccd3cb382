"""Both sides of the shapes at which PCA changes its way of working."""

import numpy as np
import pytest
import scipy.sparse as sp
from helpers import assert_close, assert_orthonormal
from lowdim import PCA, linalg, profile


def variances(X):
    centred = X - X.mean(0, dtype=float)
    return np.linalg.eigvalsh(centred.T @ centred)[::-1] / (len(X) - 1)


@pytest.mark.parametrize(
    "shape",
    [
        *[(3000, cols) for cols in (256, 257)],  # finer slabs
        *[(rows, 200) for rows in (2047, 2048)],  # a result per thread, by the rows
        *[(16_384, cols) for cols in (1024, 1025)],  # and by the columns
    ],
)
def test_the_covariance_in_slabs(shape, rng):
    X = rng.random(shape) * np.linspace(1, 0.2, shape[1]) ** 4
    model = PCA(5, svd_solver="covariance_eigh").fit(X)
    assert_close(model.explained_variance_, variances(X)[:5], 1e-12)


@pytest.mark.parametrize(("rows", "forms_covariance"), [(1000, False), (30_000, True)])
def test_arpack_gives_way_to_the_covariance_for_a_large_saving(rows, forms_covariance, rng):
    X = rng.random((rows, 300))
    with profile() as phases:
        model = PCA(5, svd_solver="arpack").fit(X)
    assert ("covariance" in phases) == forms_covariance
    assert_close(model.explained_variance_, variances(X)[:5], 1e-12)


@pytest.mark.parametrize("rows", [500, 3000])
@pytest.mark.parametrize("decay", [0, 0.1])
def test_a_flat_or_a_falling_spectrum_beside_a_timestamp(decay, rows, rng):
    """On the flat one the Krylov solver gives up, and the dense one finishes."""
    time = np.linspace(-1e9, 1e9, rows)
    small = rng.normal(size=(rows, 399)) * np.exp(-decay * np.arange(399))
    apart = small - np.outer(time, time @ small) / (time @ time)
    model = PCA(10).fit(np.c_[time + 2e9, small])
    expected = np.r_[time.var(ddof=1), variances(apart)]
    np.testing.assert_allclose(model.explained_variance_, expected[:10], rtol=1e-9)
    assert_close(model.noise_variance_, expected[10:].sum() / 390, 1e-9)
    assert_orthonormal(model.components_.T)


@pytest.mark.parametrize(("k", "passes"), [(7, 7), (8, 4)])
def test_the_randomized_svd_takes_more_passes_for_few_values(k, passes, rng):
    A = rng.normal(size=(200, 80))
    found = linalg.randomized_svd(A, k, random_state=0)[1]
    assert np.array_equal(found, linalg.randomized_svd(A, k, n_iter=passes, random_state=0)[1])


@pytest.mark.parametrize("columns", [[0, 2, 1, 3], [2, 3, 0, 1], [0, 0, 1, 3], [1, 0, 3, 2]])
def test_sparse_columns_may_fall_between_rows_and_are_sorted_within(columns):
    X = sp.csr_array(([1.0, 2, 3, 5], columns, [0, 0, 2, 2, 4, 4]), (5, 4))
    assert_close(PCA(2).fit(X).explained_variance_, variances(X.toarray())[:2])
    assert X.indices.tolist() == columns
