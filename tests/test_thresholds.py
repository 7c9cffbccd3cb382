"""Both sides of the sizes and tolerances at which the core changes its way of working."""

import lowdim
import numpy as np
import pytest
import scipy.sparse as sp
from helpers import (
    assert_close,
    assert_close_up_to_signs,
    assert_orthonormal,
    double_centred,
    nearest,
    sheet,
    with_singular_values,
)
from lowdim import linalg
from lowdim.neighbors import knn
from lowdim.pairwise import distance_matrix, kernel_matrix
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist
from sklearn import manifold


def awkward(kind, n, d, rng):
    X = rng.normal(size=(n, d))
    if kind == "outlier":
        X[n // 2] = 1e13
    if kind == "timestamp":
        X[:, 0] = 1.7e12 + 1e6 * rng.integers(0, 3, n)
    return np.round(X) if kind == "ties" else X


each_kind = pytest.mark.parametrize("kind", ["plain", "outlier", "timestamp", "ties"])


@each_kind
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev"])
@pytest.mark.parametrize(
    ("n", "d", "k"),
    [
        *[(n, 3, 5) for n in (63, 64)],  # an index
        *[(400, d, 5) for d in (8, 9)],  # the k-d tree
        *[(400, 3, k) for k in (128, 129)],  # sorted insertion
        *[(400, 12, k) for k in (50, 51)],  # float bounds
        *[(n, 12, 5) for n in (192, 193)],  # a second block
        *[(200, d, 5) for d in (256, 257)],  # a second pass of the product kernel
    ],
)
def test_neighbor_search(n, d, k, metric, kind, rng):
    X = awkward(kind, n, d, rng)
    np.testing.assert_allclose(knn(X, k, metric=metric)[0], nearest(X, k, metric)[0], rtol=1e-12)


@each_kind
@pytest.mark.parametrize("d", [64, 65])
def test_ranks_by_float_bounds(d, kind, rng):
    X, Y = awkward(kind, 300, d, rng), rng.normal(size=(300, 2))
    expected = lowdim.metrics.trustworthiness(cdist(X, X, "sqeuclidean"), Y, metric="precomputed")
    assert_close(lowdim.metrics.trustworthiness(X, Y), expected, 1e-4)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine"])
@pytest.mark.parametrize("d", [256, 257])
@pytest.mark.parametrize("density", [0.0049, 0.0051, 0.045, 0.055, 0.09, 0.11])
def test_sparse_routes(density, d, metric, rng):
    X = sp.random_array((900, d), density=density, rng=rng).toarray()
    X = X[X.any(1)][:100]
    # Pairs on both sides of the cancellation at which differences are taken instead.
    X = np.r_[
        X, X[:20] * (1 + np.logspace(-1, -8, 20))[:, None], np.zeros((1, d))[: metric != "cosine"]
    ]
    np.testing.assert_allclose(
        distance_matrix(sp.csr_array(X), metric=metric), cdist(X, X, metric), rtol=1e-7, atol=1e-15
    )
    found = knn(sp.csr_array(X), 3, metric=metric)[0]
    np.testing.assert_allclose(found, nearest(X, 3, metric)[0], rtol=1e-7, atol=1e-15)


@pytest.mark.parametrize("power", [64, 65, 2.5])
def test_whole_powers(power, rng):
    X = rng.random((30, 4))
    assert_close(distance_matrix(X, metric="minkowski", p=power), cdist(X, X, "minkowski", p=power))
    assert_close(kernel_matrix(X, kernel="poly", degree=power), (X @ X.T / 4 + 1) ** power)


def test_the_series_of_tanh_and_the_end_of_exp():
    x = np.r_[np.linspace(0.05, 0.07, 9), 1e-9, 19, 21][:, None]
    found = kernel_matrix(np.r_[x, -x], [[1.0]], "sigmoid", gamma=1, coef0=0)
    np.testing.assert_allclose(found, np.tanh(np.r_[x, -x]), rtol=1e-14)
    found = kernel_matrix([[599.0], [601]], [[0.0]], "laplacian", gamma=1)
    np.testing.assert_allclose(found, [[np.exp(-599)], [0]], rtol=1e-12)


@pytest.mark.parametrize("n", [16, 17, 32, 33, 96, 97, 255, 256, 257, 513])
@pytest.mark.parametrize("spectrum", ["graded", "tied"])
def test_dense_solvers_around_their_block_sizes(spectrum, n, rng):
    values = np.logspace(0, -15, n) if spectrum == "graded" else np.ceil(np.linspace(3, 0.1, n))
    A = with_singular_values(values, n, n, rng)
    U, s, Vt = linalg.svd(A)
    assert_close(s, values, 1e-13)
    assert_close(U * s @ Vt, A, 1e-12)
    found, vectors = linalg.eigh(A @ A.T)
    assert_close(found, values**2, 1e-13)
    assert_orthonormal(vectors)


@pytest.mark.parametrize("k", [12, 13])
@pytest.mark.parametrize("n", [99, 100, 191, 192, 700])
@pytest.mark.parametrize("gap", [0, 1e-13, 1e-9, 1e-7])
def test_krylov_blocks_and_near_repeats(gap, n, k):
    values = np.r_[2 + gap * np.arange(11, 0, -1), np.linspace(1, -3, n - 11)]
    assert_close(linalg.krylov_eigh(sp.diags_array(values), k, max_iter=200)[0], values[:k], 1e-12)


@pytest.mark.parametrize("shape", [(1000, 100), (1001, 100), (16_383, 130), (16_384, 130)])
@pytest.mark.parametrize("scale", [1e-12, 1e-9, 1e8, 1e11])
@pytest.mark.parametrize("share", [2e-3, 5e-4, 1e-8])
def test_products_in_float(share, scale, shape, rng):
    X = rng.normal(size=shape) * np.r_[share**-0.5, 1, 0.8, np.full(shape[1] - 3, 0.1)]
    X = (scale * share**0.5 * (X @ np.linalg.qr(rng.normal(size=(shape[1],) * 2))[0])).astype("f")
    centred = X - X.mean(0, dtype=float)
    expected = np.linalg.eigvalsh(centred.T @ centred)[::-1] / (len(X) - 1)
    for solver in ("covariance_eigh", "randomized"):
        model = lowdim.PCA(3, svd_solver=solver, random_state=0)
        found = model.fit_transform(X).var(0, ddof=1, dtype=float)
        np.testing.assert_allclose(
            [found, model.explained_variance_], [expected[:3]] * 2, rtol=3e-4
        )
        assert_close(model.noise_variance_, expected[3:].mean(), 1e-3)


@pytest.mark.parametrize("last", [0.2, 0.05, 2e-5, 5e-6, 1e-12])
def test_the_randomized_basis_at_any_condition(last, rng):
    values = np.geomspace(1, last, 8)
    U, s, _ = linalg.randomized_svd(with_singular_values(values, 300, 80, rng), 8, n_oversamples=0)
    assert_close(s, values, 1e-10)
    assert_orthonormal(U)


@pytest.mark.parametrize("method", ["auto", "D"])
@pytest.mark.parametrize(("n", "k"), [(256, 4), (257, 4), (240, 7), (240, 10)])
@pytest.mark.parametrize("decades", [0, 30, 250])
def test_shortest_paths_by_density_and_range_of_lengths(decades, n, k, method, rng):
    graph = lowdim.graph.neighbor_graph(rng.random((n, 2)), k)
    graph.data *= 10 ** (decades * (rng.random(graph.nnz) - 0.5))
    expected = shortest_path(graph, directed=False)
    np.testing.assert_allclose(lowdim.graph.shortest_paths(graph, method=method), expected, 1e-12)
    np.testing.assert_allclose(lowdim.graph.shortest_paths(graph, 3), expected[3], 1e-12)


@pytest.mark.parametrize("n", [128, 129])
def test_lles_dense_solver_for_small_problems(n):
    X = sheet(n)[0]
    expected = manifold.LocallyLinearEmbedding(n_neighbors=9, eigen_solver="dense").fit_transform(X)
    assert_close_up_to_signs(lowdim.LLE(n_neighbors=9).fit_transform(X), expected, 1e-5)


@pytest.mark.parametrize("n", [128, 129, 1025, 2700, 2900])
@pytest.mark.parametrize("gamma", [1e-9, 0.3, 1e3])
def test_kernel_spectra_around_a_tile_and_a_small_allocation(gamma, n, rng):
    X = rng.normal(size=(n, 3)) * [3, 2, 1]
    K = double_centred(np.expm1(-gamma * cdist(X, X, "sqeuclidean")))
    model = lowdim.KernelPCA(3, kernel="rbf", gamma=gamma).fit(X)
    assert_close(K @ model.eigenvectors_, model.eigenvectors_ * model.eigenvalues_, 1e-6)
    assert model.eigenvalues_.min() > 0
    if n < 2000:
        assert_close(model.eigenvalues_, np.linalg.eigvalsh(K)[:-4:-1], 1e-6)


@pytest.mark.parametrize("gap", [1e-2, 1e-4, 1e-8])
def test_local_axes_as_two_variances_meet(gap, rng):
    axes = np.diag([1 + gap, 1, 1e-4]) @ np.linalg.qr(rng.normal(size=(3, 3)))[0]
    model = lowdim.LocalPCA(radius=9).fit(np.r_[axes, -axes])
    np.testing.assert_allclose(model.explained_variance_[0], 0.4 * (axes**2).sum(1), rtol=1e-6)


@pytest.mark.parametrize("n", [65_536, 65_537])
def test_a_last_block_of_one_row_among_landmark_features(n, rng):
    X = rng.normal(size=(n, 3)) * [3, 2, 1]
    found = lowdim.ClassicalMDS(n_landmarks=9).fit_transform(X)
    assert_close_up_to_signs(found, lowdim.PCA(2).fit_transform(X))


@pytest.mark.parametrize("name", ["PCA", "ClassicalMDS", "MDS", "Isomap", "LLE", "KernelPCA"])
@pytest.mark.parametrize(("inside", "outside"), [(1e138, 1e141), (1e-138, 1e-141)])
def test_the_limits_of_scale(inside, outside, name):
    X, model = sheet(90)[0], getattr(lowdim, name)(n_components=2)
    if name in ("Isomap", "LLE"):
        model.set_params(n_neighbors=10)
    unit = 1 if name == "LLE" else inside
    assert_close(model.fit_transform(X * inside) / unit, model.fit_transform(X), 1e-5)
    with pytest.raises(ValueError, match="rescale"):
        model.fit(X * outside)


@pytest.mark.parametrize("kind", ["outlier", "timestamp"])
@pytest.mark.parametrize("perplexity", [0.3, 1, 30, 99])
def test_tsnes_affinities_at_extreme_ranges_and_perplexities(perplexity, kind, rng):
    X = awkward(kind, 600, 4, rng)
    Y = lowdim.TSNE(perplexity=perplexity).fit_transform(X)
    assert lowdim.metrics.neighbor_recall(X, Y, n_neighbors=max(1, int(perplexity) // 3)) > 0.4


@pytest.mark.parametrize("last", [0.07, 0.06, 1e-9, 1e-11, 0])
@pytest.mark.parametrize("n", [1, 2, 40, 256, 258])
def test_the_svds_vectors_at_any_condition(n, last, rng):
    values = np.r_[np.ones(n - n // 2), np.full(n // 2, last)]
    A = with_singular_values(values, n, n, rng)
    U, s, Vt = linalg.svd(A)
    assert_close(s, values, 1e-13)
    assert_close(U * s @ Vt, A, 1e-12)
    assert_orthonormal(U)
    assert_orthonormal(Vt.T)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int16])
@pytest.mark.parametrize("shape", [(63, 31), (64, 32), (65, 33), (1100, 101), (37, 3000)])
def test_columns_first_input_around_its_staging_blocks(shape, dtype, rng):
    X = (100 * rng.normal(size=shape) * (np.arange(shape[1]) % 41 > 0)).astype(dtype)
    expected = lowdim.PCA(3).fit_transform(X)
    for layout in (np.asfortranarray(X), np.asfortranarray(np.repeat(X, 2, axis=0))[::2]):
        assert np.array_equal(lowdim.PCA(3).fit_transform(layout), expected)
