import numpy as np
import pytest
import scipy.sparse as sp
from helpers import assert_close, assert_orthonormal, double_centred, sheet
from lowdim import PCA, KernelPCA
from sklearn import decomposition
from sklearn.datasets import make_circles
from sklearn.exceptions import NotFittedError
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import laplacian_kernel, pairwise_kernels
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline


@pytest.mark.parametrize("solver", ["auto", "dense", "arpack", "randomized"])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "sigmoid", "cosine"])
def test_matches_scikit_learn(kernel, solver, rng):
    X, new = rng.normal(size=(330, 6)), rng.normal(size=(20, 6))
    ours = KernelPCA(4, kernel=kernel, eigen_solver=solver)
    theirs = decomposition.KernelPCA(4, kernel=kernel, eigen_solver="dense")
    assert_close(ours.fit_transform(X), theirs.fit_transform(X))
    assert_close(ours.eigenvalues_, theirs.eigenvalues_)
    assert_close(ours.eigenvectors_, theirs.eigenvectors_)
    assert_close(ours.transform(sp.csr_array(new)), theirs.transform(new))


def test_named_callable_and_precomputed_kernels_agree(rng):
    X, new = rng.normal(size=(60, 4)), rng.normal(size=(5, 4))
    expected = (
        decomposition.KernelPCA(3, kernel="precomputed")
        .fit(laplacian_kernel(X))
        .transform(laplacian_kernel(new, X))
    )
    for kernel in ("laplacian", lambda a, b: np.exp(-np.abs(a - b).mean())):
        assert_close(KernelPCA(3, kernel=kernel).fit(X).transform(new), expected)
    skew = np.triu(rng.normal(size=(60, 60)))
    lopsided = laplacian_kernel(X) + skew - skew.T
    assert_close(
        KernelPCA(3, kernel="precomputed").fit(lopsided).transform(laplacian_kernel(new, X)),
        expected,
    )


@pytest.mark.parametrize("solver", ["dense", "arpack"])
def test_the_memory_budget_changes_no_bit(solver, rng):
    X = rng.normal(size=(600, 7))
    whole, part, none = (
        KernelPCA(3, kernel="rbf", eigen_solver=solver, max_memory=budget).fit_transform(X)
        for budget in (None, 1e6, 0)
    )
    assert np.array_equal(whole, part)
    assert np.array_equal(whole, none)


def test_an_indefinite_kernel_yields_its_positive_spectrum(rng):
    X = rng.normal(size=(50, 3))
    exact = np.linalg.eigvalsh(double_centred(np.tanh(X @ X.T + 1)))[::-1]
    assert exact[-1] < -exact[5]
    assert_close(KernelPCA(kernel="sigmoid", gamma=1).fit(X).eigenvalues_, exact[exact > 1e-10])
    model = KernelPCA(50, kernel="sigmoid", gamma=1).fit(X)
    assert_close(model.eigenvalues_, np.maximum(exact, 0))
    assert not model.transform(X)[:, exact < 0].any()


@pytest.mark.parametrize("n", [30, 900])
@pytest.mark.parametrize("spread", [6, 1e3])
def test_a_kernel_close_to_the_identity(n, spread, rng):
    X = rng.normal(size=(n, 12)) * spread
    model = KernelPCA(5, kernel="rbf").fit(X)
    assert_close(
        model.eigenvalues_,
        np.linalg.eigvalsh(double_centred(pairwise_kernels(X, metric="rbf")))[:-6:-1],
        1e-8,
    )
    assert_orthonormal(model.eigenvectors_)


def test_the_linear_kernel_under_a_large_offset(rng):
    X = rng.normal(size=(80, 3)) * [3, 2, 1]
    model = KernelPCA().fit(X + 1e8)
    assert_close(np.abs(model.transform(X + 1e8)), np.abs(PCA().fit_transform(X)), 1e-7)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly", "sigmoid"])
def test_pre_images_are_ridge_regression_about_the_mean(kernel, rng):
    X = 0.5 * rng.normal(size=(230, 4)) + 0.5
    model = KernelPCA(3, kernel=kernel, gamma=0.7, alpha=0.1, fit_inverse_transform=True)
    Y = model.fit_transform(X)
    K = pairwise_kernels(Y, metric=kernel, gamma=0.7, filter_params=True)
    expected = K @ np.linalg.solve(K + 0.1 * np.eye(230), X - X.mean(0)) + X.mean(0)
    assert_close(model.inverse_transform(Y), expected, 1e-8)
    assert_close(model.score(X), -((expected - X) ** 2).mean(), 1e-8)


def test_pre_images_move_with_the_data():
    X = sheet(100)[0]
    near, far = (
        KernelPCA(2, kernel="rbf", fit_inverse_transform=True).fit(X + shift) for shift in (0, 1000)
    )
    Y = near.transform(X)
    assert_close(far.inverse_transform(Y) - 1000, near.inverse_transform(Y), 1e-9)
    ridge = KernelRidge(kernel="rbf", gamma=1 / 3).fit(Y, X - X.mean(0))
    assert_close(near.dual_coef_, ridge.dual_coef_, 1e-9)


def test_without_pre_images_there_is_no_score():
    model = KernelPCA(2).fit(np.eye(4))
    assert not hasattr(model, "score")
    with pytest.raises(NotFittedError, match="fit_inverse_transform"):
        model.inverse_transform(np.eye(2))


def test_grid_search_with_and_without_labels():
    X, y = make_circles(300, factor=0.3, noise=0.05, random_state=0)
    pipeline = make_pipeline(KernelPCA(2, fit_inverse_transform=True), LogisticRegression())
    search = GridSearchCV(
        pipeline, {"kernelpca__kernel": ["linear", "rbf"], "kernelpca__gamma": [3]}, n_jobs=2
    ).fit(X, y)
    assert search.best_params_["kernelpca__kernel"] == "rbf"
    assert search.best_score_ > 0.98
    unlabelled = GridSearchCV(
        KernelPCA(2, kernel="rbf", fit_inverse_transform=True), {"gamma": [1e-4, 0.5, 1e4]}
    ).fit(X)
    assert unlabelled.best_params_ == {"gamma": 0.5}
