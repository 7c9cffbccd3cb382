import numpy as np
import pytest
import scipy.sparse as sp
from helpers import assert_close
from lowdim.pairwise import distance_matrix, kernel_matrix
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import pairwise_kernels

METRICS = [
    ("euclidean", {}),
    ("sqeuclidean", {}),
    ("cityblock", {}),
    ("chebyshev", {}),
    ("cosine", {}),
    ("correlation", {}),
    ("minkowski", {"p": 3.5}),
    ("minkowski", {"p": 3}),
    ("minkowski", {"p": 1}),
    ("canberra", {}),
]
KERNELS = [
    ("linear", {}),
    ("poly", {"degree": 5, "coef0": 0.5}),
    ("poly", {"degree": 1.5, "coef0": 30}),
    ("rbf", {"gamma": 0.1}),
    ("laplacian", {}),
    ("sigmoid", {"gamma": 0.2, "coef0": -0.01}),
    ("cosine", {}),
]


@pytest.fixture(params=["narrow", "wide", "very sparse"])
def rows(request, rng):
    """Two sets of rows, and the form to pass them in."""
    if request.param != "very sparse":
        X = rng.normal(size=(290, 3 if request.param == "narrow" else 270))
        return X[:150], X[150:], np.asarray
    X = np.zeros((290, 900))
    X[np.arange(290)[:, None], rng.integers(0, 30, (290, 3))] = rng.normal(size=(290, 3))
    return X[:150], X[150:], sp.csr_array


@pytest.mark.parametrize(("metric", "params"), METRICS)
def test_distances_match_scipy(metric, params, rows):
    X, Y, form = rows
    assert_close(
        distance_matrix(form(X), form(Y), metric, **params), cdist(X, Y, metric, **params), 1e-13
    )
    D = distance_matrix(form(X), metric=metric, **params)
    assert_close(D, cdist(X, X, metric, **params), 1e-13)
    assert np.array_equal(D, D.T)
    assert not D.diagonal().any()


@pytest.mark.parametrize(("kernel", "params"), KERNELS)
def test_kernels_match_scikit_learn(kernel, params, rows):
    X, Y, form = rows
    assert_close(
        kernel_matrix(form(X), form(Y), kernel, **params),
        pairwise_kernels(X, Y, kernel, **params),
        1e-13,
    )
    assert_close(
        kernel_matrix(form(X), kernel=kernel, **params),
        pairwise_kernels(X, metric=kernel, **params),
        1e-13,
    )


def test_sigmoid_keeps_its_relative_accuracy():
    x = np.outer([-1, 1], np.logspace(-20, 3, 300)).reshape(-1, 1)
    np.testing.assert_allclose(
        kernel_matrix(x, [[1.0]], "sigmoid", coef0=0), np.tanh(x), rtol=4e-15
    )


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_large_offsets_and_near_duplicates(form, rng):
    X = np.zeros((40, 2000))
    X[:, :20] = (
        1e8 + np.repeat(rng.normal(size=(20, 20)), 2, axis=0) + 1e-6 * rng.normal(size=(40, 20))
    )
    np.testing.assert_allclose(distance_matrix(form(X)), cdist(X, X), rtol=1e-13)
    assert_close(
        kernel_matrix(form(X), kernel="rbf", gamma=0.1), np.exp(-0.1 * cdist(X, X) ** 2), 1e-14
    )


def test_high_minkowski_exponents_do_not_overflow():
    assert_close(
        distance_matrix([[0, 0]], [[3e18, 3e18]], "minkowski", p=50), [[3e18 * 2 ** (1 / 50)]]
    )


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_scales_come_from_all_the_rows_and_not_from_one_tile(metric, rng):
    X = rng.normal(size=(300, 3)) * np.linspace(1, 9, 300)[:, None]
    scale = (
        {"V": X.var(0, ddof=1)} if metric == "seuclidean" else {"VI": np.linalg.inv(np.cov(X.T))}
    )
    assert_close(distance_matrix(X, metric=metric), cdist(X, X, metric, **scale))


def test_zero_rows_under_cosine():
    X = [[0, 0], [0, 0], [2, 0]]
    assert_close(distance_matrix(X, metric="cosine"), 1 - np.eye(3))
    assert_close(kernel_matrix(X, kernel="cosine"), np.diag([0, 0, 1]))


def test_functions_of_two_rows(rng):
    X = rng.random((20, 3))
    K = kernel_matrix(X, kernel=lambda a, b, shift: a @ b + shift, kernel_params={"shift": 2})
    assert_close(K, X @ X.T + 2)
    with pytest.raises(ZeroDivisionError):
        distance_matrix(X, metric=lambda a, b: 1 / 0)
    with pytest.raises(ValueError, match="positive and finite"):
        distance_matrix(X, metric=lambda a, b: np.nan)


def test_bad_input():
    with pytest.raises(ValueError, match="Y has 3 features, but 2"):
        distance_matrix([[1, 2]], [[1, 2, 3]])
    with pytest.raises(ValueError, match="Y contains infinity"):
        kernel_matrix([[1, 2]], [[1, np.inf]])
    with pytest.raises(ValueError, match="fractional degree"):
        kernel_matrix([[1], [-9]], kernel="poly", degree=0.5)
    with pytest.raises(MemoryError, match=r"8000\.0 GB"):
        distance_matrix(np.zeros((1_000_000, 1)))
