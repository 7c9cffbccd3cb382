"""What counts as no variance: rounding does, on every route, and nothing else."""

import dask
import dask.array as da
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
from lowdim import MDS, PCA, ClassicalMDS, IncrementalPCA, KernelPCA
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, load_wine


def streamed(X, k, batches=20, **options):
    model = IncrementalPCA(k, **options)
    for batch in np.array_split(X, batches):
        model.partial_fit(batch)
    assert model.is_exact_
    return model


def on_dask(X, k, **options):
    with dask.config.set(scheduler="synchronous"):
        return PCA(k, **options).fit(da.from_array(X, chunks=(len(X) // 3, -1)))


def by_solver(solver, form=np.asarray):
    return lambda X, k, **options: PCA(k, svd_solver=solver, **options).fit(form(X))


ROUTES = {
    **{solver: by_solver(solver) for solver in ("auto", "covariance_eigh", "arpack", "full")},
    "sparse": by_solver("auto", sp.csr_array),
    "sparse arpack": by_solver("arpack", sp.csr_array),
    "streamed": streamed,
    "one batch": lambda X, k, **options: streamed(X, k, 1, **options),
    "dask": on_dask,
    "dask arpack": lambda X, k, **options: on_dask(X, k, svd_solver="arpack", **options),
}
each_route = pytest.mark.parametrize("route", ROUTES)


def variances(X):
    return np.linalg.svd(X - X.mean(0), compute_uv=False) ** 2 / (len(X) - 1)


def variances_beside(time, small):
    """The rest of the spectrum, in the limit where one column dwarfs the others."""
    axis = time - time[0] - (time - time[0]).mean()
    axis /= np.linalg.norm(axis)
    return variances(small - np.outer(axis, axis @ small))


@each_route
@pytest.mark.parametrize("shape", [(900, 5), (900, 140), (60, 400)])
@pytest.mark.parametrize("tick", [1e5, 1e9, 3e13])
@pytest.mark.parametrize("k", [1, 3])
def test_components_and_noise_beside_a_timestamp(k, tick, shape, route, rng):
    n, d = shape
    small = rng.normal(size=shape) * np.r_[5, 3, 2, np.ones(d - 3)]
    time = 1.7e18 + tick * np.arange(n)
    X, expected = np.insert(small, 2, time, axis=1), variances_beside(time, small)
    model = ROUTES[route](X, k, whiten=True)
    np.testing.assert_allclose(model.explained_variance_[1:], expected[: k - 1], rtol=1e-6)
    assert_close(model.noise_variance_, expected[k - 1 :].sum() / (min(n, d + 1) - k), 1e-6)
    assert_close(model.transform(X).std(0, ddof=1), np.ones(k), 1e-6)


@pytest.mark.parametrize("route", [*ROUTES, "randomized"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(900, 14), (900, 140), (50, 300)])
@pytest.mark.parametrize("kind", ["plain", "offset", "scaled", "constant columns"])
def test_null_directions_whiten_to_zero(kind, shape, dtype, route, rng):
    n, d = shape
    X = rng.normal(size=(n, 8)).astype(dtype) @ rng.normal(size=(8, d)).astype(dtype)
    X = {
        "plain": X,
        "offset": X + 1000,
        "scaled": X * np.logspace(0, 4, d, dtype=dtype),
        "constant columns": np.where(np.arange(d) % 2 | (np.arange(d) < 4), X, 7 * (d > 14)),
    }[kind].astype(dtype)
    model = (ROUTES | {"randomized": by_solver("randomized")})[route](X, 12, whiten=True)
    assert_close(model.transform(X).std(0, ddof=1), np.arange(12) < 8, 1e-3)
    assert model.noise_variance_ == 0
    if route != "randomized":
        assert ROUTES[route](X, 8).noise_variance_ == 0


@each_route
@given(seed=st.integers(0, 9999))
def test_a_table_of_all_kinds_of_columns(route, seed):
    rng = np.random.default_rng(seed)
    n, real = rng.choice([40, 300]), rng.integers(2, 9)
    small = rng.normal(size=(n, real)) * 10.0 ** rng.integers(-3, 4, real)
    time = 1.7e12 + np.cumsum(rng.random(n)) * 10.0 ** rng.integers(8, 13)
    copies = small[:, rng.integers(0, real, rng.choice([2, 150]))]
    X = rng.permutation(np.c_[small, time, copies, np.full((n, 3), 0.1), np.zeros(n)], axis=1)
    k = rng.integers(1, real + 5)
    model = ROUTES[route](X, k, whiten=True)
    expected = variances_beside(time, np.c_[small, copies])[: min(k - 1, real)]
    np.testing.assert_allclose(model.explained_variance_[1 : real + 1], expected, rtol=1e-6)
    assert_close(model.transform(X).std(0, ddof=1), np.arange(k) <= real, 1e-6)
    assert (model.noise_variance_ > 1e-20) == (k <= real)
    assert_orthonormal(model.components_.T, 1e-10)


@pytest.mark.parametrize("route", ["auto", "sparse", "streamed", "dask"])
def test_pixels_that_never_vary(route):
    X = load_digits().data
    assert_close(ROUTES[route](X, 64, whiten=True).transform(X).std(0, ddof=1), np.arange(64) < 61)


def test_float32_shares_that_sum_to_one(rng):
    X = np.exp(rng.normal(size=(4000, 500))).astype(np.float32)
    Y = PCA(whiten=True).fit_transform(X / X.sum(1, keepdims=True))
    assert_close(Y.std(0, ddof=1), np.arange(500) < 499, 1e-3)


@pytest.mark.parametrize(("offset", "deviation"), [(0, 2e-5), (1e6, 0.2), (1e7, 1)])
def test_float32_keeps_what_is_just_above_its_rounding(offset, deviation, rng):
    X = rng.normal(size=(3000, 6)) * [9, 7, 5, 3, 2, deviation] @ orthogonal(6, rng) + offset
    X = X.astype(np.float32)
    np.testing.assert_allclose(
        PCA().fit(X).explained_variance_, variances(X.astype(float)), rtol=1e-4
    )


def test_the_rounding_of_large_columns_does_not_displace_a_small_one(rng):
    price = 1e7 * rng.normal(size=2000)
    X = np.c_[price, 1.0931 * price, 1e-3 * rng.normal(size=(2000, 2)) * [2, 1]].astype(np.float32)
    model = PCA(2).fit(X)
    assert abs(model.components_[1, 2]) > 0.99
    assert_close(model.explained_variance_[1], X[:, 2].var(dtype=float), 0.01)


def test_many_batches_do_not_pile_up_the_means_rounding(rng):
    X = rng.normal(size=(6000, 2)) @ rng.normal(size=(2, 3)) + 1e6
    assert streamed(X, 3, batches=3000).explained_variance_[2] == 0


@pytest.mark.parametrize("columns", [128, 129])
@pytest.mark.parametrize("k", [4, None])
@pytest.mark.parametrize("kind", ["late timestamp", "late drift", "collinear from the start"])
def test_the_first_batch_does_not_fix_what_a_summary_resolves(kind, k, columns, rng):
    X = rng.normal(size=(3000, columns)) * np.r_[5, 3, 2, np.ones(columns - 3)]
    late = 1e9 * np.repeat(np.arange(10), 300)
    if kind == "collinear from the start":
        X = X + 1e9 * np.outer(rng.normal(size=3000), rng.normal(size=columns))
    else:
        X += np.outer(
            late, np.eye(columns)[-1] if kind == "late timestamp" else rng.random(columns)
        )
    np.testing.assert_allclose(
        streamed(X, k, batches=10).explained_variance_, variances(X)[:k], rtol=1e-4
    )


@pytest.mark.parametrize(("share", "form"), [(1e-8, "scatter"), (1e-10, "factor")])
def test_a_summary_is_exact_on_both_sides_of_its_switch(share, form, rng):
    X = rng.normal(size=(1200, 150)) * np.r_[share**-0.5, 3, 2, np.ones(147)] / 1.1
    model = streamed(X, 3, batches=3)
    assert model._summary.form == form
    np.testing.assert_allclose(model.explained_variance_, variances(X)[:3], rtol=1e-6)


@pytest.mark.parametrize("solver", ["covariance_eigh", "arpack"])
@pytest.mark.parametrize("share", [2e-3, 5e-4, 2e-7, 5e-8, 2e-14, 5e-15, 2e-18, 5e-19])
@pytest.mark.parametrize("shape", [(1200, 110), (110, 1200)])
def test_both_sides_of_each_share_at_which_a_route_changes(shape, share, solver, rng):
    X = with_singular_values(np.sqrt([1, 4 * share, share]), *shape, rng)
    found = PCA(3, svd_solver=solver).fit(X).explained_variance_
    np.testing.assert_allclose(found, variances(X)[:3], rtol=max(1e-8, 1e-14 / np.sqrt(share)))


def test_minkas_rule_beside_a_timestamp(rng):
    X = rng.normal(size=(500, 3)) @ rng.normal(size=(3, 10)) * 4 + rng.normal(size=(500, 10))
    assert PCA("mle").fit(np.c_[X, 1.7e18 + 6e13 * np.arange(500)]).n_components_ == 4


@pytest.mark.parametrize("landmarks", [None, 50])
@pytest.mark.parametrize("kind", [ClassicalMDS, KernelPCA])
@pytest.mark.parametrize("ratio", [3e6, 1e14])
def test_linear_embeddings_keep_a_small_axis(ratio, kind, landmarks, rng):
    X = rng.normal(size=(300, 3)) * [ratio, 1, 0.5]
    expected = PCA(2).fit_transform(X)[:, 1:]
    model = kind(2, n_landmarks=landmarks)
    assert_close_up_to_signs(model.fit_transform(X)[:, 1:], expected, 1e-9)
    assert_close_up_to_signs(model.transform(X)[:, 1:], expected, 1e-9)


@pytest.mark.parametrize("n", [100, 1500])
def test_given_pairs_keep_a_small_axis_and_drop_rounding(n, rng):
    X = rng.normal(size=(n, 2)) * [3e6, 1]
    expected = np.r_[(n - 1) * variances(X), 0]
    for model in (
        ClassicalMDS(3, metric="precomputed").fit(cdist(X, X)),
        KernelPCA(3, kernel="precomputed").fit(X @ X.T),
    ):
        np.testing.assert_allclose(model.eigenvalues_, expected, rtol=0.01)
    assert MDS(max_iter=1).fit_transform(X)[:, 1].std() > 0.8


@pytest.mark.parametrize("offset", [0, 10])
def test_a_float32_kernel_has_the_rank_of_its_rows(offset, rng):
    X = (rng.normal(size=(400, 30)) + offset).astype(np.float32)
    assert len(KernelPCA(kernel="precomputed").fit(X @ X.T).eigenvalues_) == 30


@pytest.mark.parametrize("solver", ["dense", "arpack"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine", "cityblock"])
def test_distances_given_as_a_kernel_are_refused(metric, dtype, solver):
    X = load_wine().data[:, :4]
    model = KernelPCA(2, kernel="precomputed", eigen_solver=solver)
    with pytest.raises(ValueError, match="negative eigenvalues and no positive one"):
        model.fit(cdist(X, X, metric).astype(dtype))


def test_a_negative_kernel_function_is_refused_but_a_constant_kernel_is_not(rng):
    X = rng.normal(size=(40, 3))
    with pytest.raises(ValueError, match="no positive one"):
        KernelPCA(2, kernel=lambda a, b: -a @ b, n_landmarks=20).fit(X)
    assert not KernelPCA(2, kernel="precomputed").fit_transform(np.full((40, 40), 0.3)).any()


@pytest.mark.parametrize("rows", [319, 320, 2000])
@pytest.mark.parametrize("large", [1, 70, 71])
@pytest.mark.parametrize("k", [75, 80])
def test_a_factor_beside_huge_columns_and_dependent_ones(k, large, rows, rng):
    """The factor is taken from four rows per column, while an eighth of the columns are small."""
    small = rng.normal(size=(rows, 78 - large))
    huge = 1e12 * rng.normal(size=(rows, large))
    small = np.c_[small, small[:, :2] + small[:, 2:4]]
    basis = np.linalg.qr(huge - huge.mean(0))[0]
    expected = np.r_[variances(huge), variances(small - basis @ (basis.T @ small))]
    expected[78:] = 0
    model = PCA(k, svd_solver="covariance_eigh").fit(np.c_[small, huge])
    np.testing.assert_allclose(model.explained_variance_, expected[:k], rtol=1e-7)
    assert_close(model.noise_variance_, expected[k:].sum() / max(80 - k, 1), 1e-7)
    assert_orthonormal(model.components_.T, 1e-10)


@pytest.mark.parametrize("cols", [73, 74, 200])
@pytest.mark.parametrize("hidden", [0, 1e-11, 1e-6])
def test_one_real_component_in_a_long_tail_of_rounding(hidden, cols, rng):
    values = np.r_[np.linspace(2, 1, 10), hidden]
    left = orthogonal(900, rng, 11)
    left = np.linalg.qr(left - left.mean(0))[0]
    found = PCA().fit(left * values @ orthogonal(cols, rng, 11).T).singular_values_
    np.testing.assert_allclose(found, np.r_[values, np.zeros(cols - 11)], rtol=1e-3)
