"""The approximate search, judged by brute force on some of the rows."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import lowdim
import numpy as np
import pytest
import scipy.sparse as sp
from helpers import assert_close
from hypothesis import given
from hypothesis import strategies as st
from lowdim.neighbors import NeighborIndex, knn
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

K = 10


def cloud(n, cols=200, seed=0):
    """Curved rows of 9 dimensions, wide enough for the exact search to be the slower one."""
    latent = np.random.default_rng(seed).normal(size=(n, 9))
    return np.tanh(latent @ np.random.default_rng(99).normal(size=(9, cols)) / 3)


def local_features(n, cols=3000, seed=0, shared=80):
    """Very sparse rows, each with the 20 columns that lie nearest to it in a cube.

    A few faint columns that all rows share make the exact search the slower one.
    """
    anchors = cKDTree(np.random.default_rng(99).random((cols - shared, 5)))
    distances, columns = anchors.query(np.random.default_rng(seed).random((n, 5)), 20)
    values = np.exp(-((distances / distances[:, -1:]) ** 2))
    X = sp.csr_array((values.ravel(), columns.ravel(), 20 * np.arange(n + 1)), (n, cols - shared))
    return sp.hstack([X, sp.csr_array(np.full((n, shared), 0.01))], "csr").sorted_indices()


def approximate(X, metric="euclidean"):
    return NeighborIndex(X, K, metric=metric, neighbors="approximate")


def true_distances(A, B, metric):
    """By products, which is accurate enough for rows about the origin."""
    A, B = (M.toarray() if sp.issparse(M) else M for M in (A, B))
    if metric == "correlation":
        A, B = (M - M.mean(1, keepdims=True) for M in (A, B))
    a, b = (np.linalg.norm(M, axis=1) for M in (A, B))
    if metric == "euclidean":
        return np.sqrt(np.maximum(a[:, None] ** 2 + b**2 - 2 * A @ B.T, 0))
    return 1 - A @ B.T / np.maximum(np.outer(a, b), 1e-300)


def recalls(D, distances, indices):
    """Each row's share of true neighbours. Also checks that the reported distances are true."""
    assert_close(distances, np.take_along_axis(D, indices, 1), 1e-7)
    assert (np.diff(distances) >= 0).all() and (np.diff(np.sort(indices)) > 0).all()
    last = np.partition(D, indices.shape[1] - 1)[:, [indices.shape[1] - 1]]
    return (np.take_along_axis(D, indices, 1) <= last + 1e-12).mean(1)


def own_recalls(X, found, metric="euclidean", count=400, D=None):
    """Those of the first rows."""
    D = true_distances(X[:count], X, metric) if D is None else D
    np.fill_diagonal(D, np.inf)
    return recalls(D, found[0][: len(D)], found[1][: len(D)])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation"])
@pytest.mark.parametrize("make", [cloud, local_features])
def test_recall_for_the_rows_and_for_queries(make, metric):
    X, new = make(9000), make(300, seed=1)
    index = approximate(X, metric)
    found = own_recalls(X, index.kneighbors(), metric).mean()
    assert 1 > found >= 0.98 and abs(index.recall() - found) < 0.01
    found = recalls(true_distances(new, X, metric), *index.kneighbors(new)).mean()
    assert found >= 0.98 and abs(index.recall(new_rows=True) - found) < 0.01


@pytest.mark.parametrize("k", [1, 15, 16, 60])
def test_few_and_many_neighbours(k):
    X = cloud(16_000)
    assert own_recalls(X, knn(X, k, neighbors="approximate")).mean() >= 0.98


def test_rare_rows_are_searched_until_they_are_settled(rng):
    X = cloud(20_000, 100)
    sizes = [1] * 60 + [2, 3, 5, 8, 13] * 4
    centres = np.repeat(rng.normal(size=(len(sizes), 100)), sizes, axis=0)
    X[: len(centres)] = centres + 0.3 * rng.normal(size=centres.shape)
    found = own_recalls(X, approximate(X).kneighbors(), count=len(centres))
    assert found[:60].mean() >= 0.97 and found[60:].mean() >= 0.98


@pytest.mark.parametrize("spread", [1e-1, 1e-3, 1e-9])
def test_a_tight_cluster_is_measured_where_its_codes_cannot_tell(spread):
    X = cloud(9000)
    X[:300] = 3 + spread * X[:300]
    found = own_recalls(X, approximate(X).kneighbors(), D=cdist(X[:100], X))
    assert found.mean() >= 0.98


def test_clumps_of_near_copies_still_reach_the_promise(rng):
    X = np.repeat(cloud(2500, 400), 6, axis=0) + 0.01 * rng.normal(size=(15_000, 400))
    X = rng.permutation(X)
    assert own_recalls(X, approximate(X).kneighbors()).mean() >= 0.975


@pytest.mark.parametrize("make", [cloud, local_features])
def test_masses_of_copies_and_of_zero_rows(make, rng):
    # Measuring all these pairs would take minutes.
    distinct = make(6000, 100 if make is cloud else 3000)
    chosen = np.r_[np.arange(6000), rng.integers(0, 3, 150_000)]
    X = sp.diags(1.0 * (np.arange(len(chosen)) % 3 > 0)) @ distinct[chosen]
    distances, indices = approximate(X, "cosine").kneighbors()
    assert (distances[::3] == 1).all() and indices[3].tolist() == [0, 1, 2, *range(4, 11)]
    assert not distances[6001::3].any() and (indices != np.arange(len(chosen))[:, None]).all()
    assert (chosen[indices[6001::3]] == chosen[6001::3, None]).all()
    some = np.arange(4, 400, 3)
    D = true_distances(X[some], X[:7000], "cosine")
    D[np.arange(len(some)), some] = np.inf
    assert recalls(D, distances[some], indices[some]).mean() >= 0.98


@given(
    seed=st.integers(0, 999),
    metric=st.sampled_from(["euclidean", "sqeuclidean", "cosine", "correlation", "manhattan"]),
    kinds=st.sampled_from([1, 3, 40]),
    k=st.sampled_from([1, 4, 39]),
    form=st.sampled_from([np.array, sp.csr_array]),
)
def test_few_rows_get_the_exact_answer_with_its_ties(seed, metric, kinds, k, form):
    rng = np.random.default_rng(seed)
    pool = rng.normal(size=(kinds, 12)) * (rng.random((kinds, 1)) < 0.7)
    X, new = form(pool[rng.integers(0, kinds, 40)]), form(np.r_[pool, rng.normal(size=(2, 12))])
    index = approximate(X, metric)
    for queries in (None, new):
        distances, indices = index.kneighbors(queries, k)
        expected = knn(X, k, queries=queries, metric=metric)
        assert np.array_equal(indices, expected[1])
        assert_close(distances, expected[0])
    assert index.recall(k) == 1


@pytest.mark.parametrize("kind", ["few rows", "few columns", "noise", "a sheet", "few shared"])
def test_it_stays_exact_where_that_is_as_fast(kind, rng):
    X = {
        "few rows": lambda: cloud(3999, 2000),
        "few columns": lambda: cloud(30_000, 8),
        "noise": lambda: rng.normal(size=(9000, 200)),
        "a sheet": lambda: np.tanh(rng.random((30_000, 2)) @ rng.normal(size=(2, 100))),
        "few shared": lambda: local_features(9000, shared=1),
    }[kind]()
    index = approximate(X)
    assert index.recall() == 1
    assert np.array_equal(index.kneighbors()[1], knn(X, K)[1])


def test_from_a_few_thousand_wide_rows_it_walks():
    X = cloud(4000, 2000)
    assert 1 > own_recalls(X, approximate(X).kneighbors(), count=2000).mean() >= 0.98


@pytest.mark.parametrize("neighbors", ["exact", "approximate"])
def test_zero_rows_do_not_stop_the_tree(neighbors, rng):
    X = rng.normal(size=(200_000, 3)) * (rng.random((200_000, 1)) < 0.9)
    index = NeighborIndex(X, K, metric="cosine", neighbors=neighbors)
    assert index.recall() == 1 == own_recalls(X, index.kneighbors(), "cosine", count=30).min()


def test_scaled_metrics():
    X = cloud(9000) * np.geomspace(1e-3, 1e3, 200)
    Z = X / X.std(0, ddof=1)
    assert 1 > own_recalls(Z, approximate(X, "seuclidean").kneighbors(), count=2000).mean() >= 0.98


@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
def test_any_form_scale_and_thread_count_give_the_same_bits(metric, use_threads):
    X = np.round(40 * cloud(9000)) * (cloud(9000, seed=1) > -0.5)

    def search(rows, threads):
        use_threads(threads)
        return approximate(rows, metric).kneighbors()

    distances, indices = search(X, 1)
    for rows in (X.astype(np.int8), np.asfortranarray(X), sp.csr_array(X)):
        np.testing.assert_equal(search(rows, 3), (distances, indices))
    for power in (-400, 400):
        assert np.array_equal(search(X * 2.0**power, 2)[1], indices)


@pytest.mark.parametrize("cols", [2**22, 2**22 + 1])
def test_sparse_rows_of_any_width(cols):
    X = local_features(5000)
    wide = sp.csr_array((X.data, X.indices * 1000, X.indptr), (5000, cols))
    found = approximate(wide, "cosine").kneighbors()
    assert 1 > own_recalls(X, found, "cosine", count=2000).mean() >= 0.98


@pytest.mark.parametrize("make", [cloud, local_features])
def test_a_querys_result_depends_on_nothing_else_in_the_call(make):
    X, new = make(9000), make(40, seed=1)
    model = lowdim.KNeighborsTransformer(n_neighbors=K, neighbors="approximate")
    graph, placed = model.fit_transform(X), model.transform(new)
    assert 0.98 <= model.neighbor_recall_ <= 1
    assert np.array_equal(model.transform(X[:500]).indices, graph[:500].indices)
    # An opened model builds its graph again, on whichever threads come first.
    opened = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(3) as pool:
        rows = list(pool.map(lambda i: opened.transform(new[[i]]).indices, range(40)))
    assert np.array_equal(np.ravel(rows), placed.indices)
    other_form = new.toarray() if sp.issparse(new) else sp.csr_array(new)
    assert np.array_equal(model.transform(other_form).indices, placed.indices)


def test_far_queries_and_radius_searches():
    X = cloud(9000)
    index = approximate(X)
    far = X[:20] * np.geomspace(1e-3, 1e6, 20)[:, None]
    assert recalls(cdist(far, X), *index.kneighbors(far)).mean() >= 0.95
    assert np.isfinite(index.kneighbors(1e100 * X[:2])[0]).all()
    exact = NeighborIndex(X).radius_neighbors_graph(X[:99], 4.0)
    assert (index.radius_neighbors_graph(X[:99], 4.0) != exact).nnz == 0 < exact.nnz


def test_the_graph_methods_take_it():
    X = cloud(9000, 400) + np.linspace(0, 3, 9000)[:, None]
    for kind in (lowdim.SpectralEmbedding, lowdim.DiffusionMap):
        exact, rough = (
            kind(1, n_neighbors=12, neighbors=way).fit(X) for way in ("exact", "approximate")
        )
        assert 1e-9 < 1 - abs(np.corrcoef(exact.embedding_.T, rough.embedding_.T)[0, 1]) < 1e-3
        assert exact.neighbor_recall_ == 1 > rough.neighbor_recall_ >= 0.98


def test_an_unknown_way_is_refused():
    for call in (knn, NeighborIndex):
        with pytest.raises(ValueError, match="'neighbors' parameter"):
            call(np.eye(3), 1, neighbors="fast")
