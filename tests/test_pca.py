import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from helpers import (
    assert_close,
    assert_close_up_to_signs,
    assert_orthonormal,
    orthogonal,
    with_singular_values,
)
from hypothesis import given
from hypothesis import strategies as st
from lowdim import PCA
from scipy.stats import multivariate_normal
from sklearn import decomposition
from sklearn.datasets import load_digits, load_iris

EXACT_SOLVERS = ["auto", "covariance_eigh", "arpack", "full"]


def variances(X):
    X = np.asarray(X, dtype=float)
    return np.linalg.svd(X - X.mean(0), compute_uv=False) ** 2 / (len(X) - 1)


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sp.csr_array])
@pytest.mark.parametrize("shape", [(1500, 40), (40, 1500), (330, 300)])
@pytest.mark.parametrize("solver", EXACT_SOLVERS)
def test_every_exact_route_agrees_with_scikit_learns_svd(solver, shape, form, rng):
    X = rng.normal(size=shape) * rng.random(shape[1]) * (rng.random(shape) < 0.3)
    X[:, 3], X[:, 7] = 5, X[:, 7] + 1e4
    ours, theirs = PCA(6, svd_solver=solver), decomposition.PCA(6, svd_solver="full")
    assert_close(ours.fit_transform(form(X)), theirs.fit_transform(X), 1e-9)
    for name in (
        "components_",
        "explained_variance_",
        "explained_variance_ratio_",
        "singular_values_",
        "mean_",
        "noise_variance_",
    ):
        assert_close(getattr(ours, name), getattr(theirs, name), 1e-9)


def test_iris_gives_the_values_of_rs_prcomp():
    model = PCA().fit(load_iris().data)
    assert_close(
        np.sqrt(model.explained_variance_), [2.0562689, 0.4926162, 0.2796596, 0.1543862], 1e-7
    )


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array, np.float32, np.uint8])
@pytest.mark.parametrize("n_components", [None, 0.5, 0.95, "mle", 10])
def test_every_form_of_n_components(n_components, form):
    X = load_digits().data
    ours = PCA(n_components).fit(form(X))
    theirs = decomposition.PCA(n_components, svd_solver="full").fit(X)
    assert ours.n_components_ == theirs.n_components_
    assert_close(ours.explained_variance_, theirs.explained_variance_, 1e-6)
    assert_orthonormal(ours.components_.T, 1e-5)


def test_a_fraction_by_the_krylov_route(rng):
    X = with_singular_values(0.95 ** np.arange(250), 400, 300, rng)
    expected = decomposition.PCA(0.99, svd_solver="full").fit(X)
    assert expected.n_components_ > 32
    assert_close(PCA(0.99, svd_solver="arpack").fit(X).components_, expected.components_, 1e-9)


@given(st.integers(0, 999), st.integers(1, 6))
def test_mle_agrees_with_scikit_learn_at_any_scale(seed, rank):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(90, rank)) @ rng.normal(size=(rank, 12)) + rng.normal(size=(90, 12))
    expected = decomposition.PCA("mle").fit(X).n_components_
    assert [PCA("mle").fit(X * scale).n_components_ for scale in (1, 1e-18, 1e18)] == [expected] * 3


def test_mle_with_tied_noise():
    axes = np.diag([7.0, 4, 1, 1, 1])
    assert PCA("mle").fit(np.tile(np.r_[axes, -axes], (20, 1))).n_components_ == 2


@pytest.mark.parametrize("shape", [(500, 200), (200, 500)])
@pytest.mark.parametrize("solver", EXACT_SOLVERS)
def test_small_components_are_not_lost_to_squaring(solver, shape, rng):
    values = np.logspace(0, -11, 12)
    X = with_singular_values(values, *shape, rng)
    model = PCA(12, svd_solver=solver, whiten=True)
    Y = model.fit_transform(X)
    np.testing.assert_allclose(model.explained_variance_, variances(X)[:12], rtol=1e-4)
    assert_close(np.cov(Y.T), np.eye(12), 1e-4)
    assert_orthonormal(model.components_.T)


@pytest.mark.parametrize("columns", [4, 80])
@pytest.mark.parametrize("decades", [1, 4])
def test_float32_with_a_large_mean(columns, decades, rng):
    X = (
        rng.normal(size=(6000, columns))
        * np.logspace(decades, 0, columns)
        @ orthogonal(columns, rng)
    )
    X = (X + 1e5).astype(np.float32)
    model = PCA(columns - 1)
    Y = model.fit_transform(X)
    assert Y.dtype == model.components_.dtype == np.float32
    np.testing.assert_allclose(model.explained_variance_, variances(X)[:-1], rtol=1e-4)
    np.testing.assert_allclose(Y.var(0, ddof=1, dtype=float), variances(X)[:-1], rtol=1e-4)
    assert np.abs(Y.mean(0, dtype=float) / Y.std(0)).max() < 1e-5


def test_directions_without_variance_whiten_to_zero(rng):
    X = rng.normal(size=(50, 2)) @ rng.normal(size=(2, 5)) + 100
    Y = PCA(whiten=True).fit_transform(X)
    assert_close(Y.std(0, ddof=1), [1, 1, 0, 0, 0])


def test_constant_data():
    model = PCA(2).fit(np.full((9, 3), 0.1))
    assert not model.explained_variance_ratio_.any()
    assert_orthonormal(model.components_.T)
    assert_close(model.inverse_transform(model.transform([[0.1] * 3])), [[0.1] * 3])


@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("k", [0, 2, 5])
def test_the_probabilistic_model(k, whiten, rng):
    X = rng.normal(size=(200, 5)) @ rng.normal(size=(5, 5)) + 3
    model = PCA(k, whiten=whiten).fit(X)
    values, vectors = np.linalg.eigh(np.cov(X.T))
    values[: 5 - k] = values[: 5 - k].sum() / max(5 - k, 1)
    covariance = vectors * values @ vectors.T
    assert_close(model.get_covariance(), covariance)
    assert_close(model.get_precision(), np.linalg.inv(covariance))
    assert_close(model.score_samples(X), multivariate_normal(X.mean(0), covariance).logpdf(X))
    rebuilt = model.inverse_transform(model.transform(X))
    np.testing.assert_allclose(
        model.reconstruction_error(X), ((X - rebuilt) ** 2).mean(1), atol=1e-12
    )


@pytest.mark.parametrize("k", [5, 6])
def test_a_singular_model_has_no_density(k, rng):
    model = PCA(k).fit(rng.normal(size=(6, 20)))
    assert model.score(rng.normal(size=(2, 20))) == -np.inf
    with pytest.raises(ValueError, match="singular"):
        model.get_precision()


def test_tiny_noise_variance_is_measured(rng):
    X = with_singular_values(np.r_[1, 1, np.full(6, 1e-10)], 300, 8, rng)
    assert_close(PCA(2).fit(X).noise_variance_, variances(X)[2:].mean(), 1e-4)


def test_randomized_solver(rng):
    X = with_singular_values(0.7 ** np.arange(60), 300, 60, rng)
    Y, again = (PCA(5, svd_solver="randomized", random_state=1).fit_transform(X) for _ in "ab")
    assert np.array_equal(Y, again)
    assert_close_up_to_signs(Y, PCA(5).fit_transform(X), 1e-8)


@pytest.mark.parametrize(
    "form", [np.asarray, np.asfortranarray, np.float32, np.uint8, sp.csr_array]
)
def test_numpy_makes_no_copy_of_the_input(form, rng):
    X = form(rng.integers(0, 256, (20000, 100)).astype(float))
    tracemalloc.start()
    PCA(2).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6


def test_sparse_input_too_large_to_make_dense(rng):
    n = 300_000
    rows = np.arange(n)
    X = sp.csr_array((np.r_[900.0, 500, rng.random(n - 2)], (rows, rng.permutation(n))), (n, n))
    assert_close(PCA(2).fit(X).singular_values_, [900, 500], 1e-5)


@pytest.mark.parametrize("solver", ["covariance_eigh", "full"])
def test_a_share_is_of_the_same_total_as_the_ratios(solver, rng):
    for X in rng.normal(size=(20, 30, 5)):
        shares = PCA(svd_solver=solver).fit(X).explained_variance_ratio_.cumsum()
        for share, kept in ((shares[2], 4), (np.nextafter(shares[2], 0), 3)):
            assert PCA(share, svd_solver=solver).fit(X).n_components_ == kept
