import numpy as np
import pytest
import scipy.sparse as sp
from helpers import assert_close, nearest
from hypothesis import given
from hypothesis import strategies as st
from lowdim.neighbors import NeighborIndex, knn, radius_neighbors
from scipy.spatial.distance import cdist

METRICS = [
    "euclidean",
    "sqeuclidean",
    "cityblock",
    "chebyshev",
    "cosine",
    "correlation",
    "canberra",
]


def assert_exact(X, k, metric="euclidean", form=np.asarray, **params):
    distances, indices = knn(form(X), k, metric=metric, **params)
    expected_distances, expected_indices = nearest(X, k, metric, **params)
    assert np.array_equal(indices, expected_indices)
    np.testing.assert_allclose(distances, expected_distances, rtol=1e-8)


@pytest.mark.parametrize("columns", [4, 30])
@pytest.mark.parametrize("metric", METRICS)
def test_metrics(metric, columns, rng):
    X, queries = rng.normal(size=(700, columns)), rng.normal(size=(90, columns))
    assert_exact(X, 7, metric)
    expected = np.argsort(cdist(queries, X, metric), axis=1)[:, :7]
    for count in (1, 90):
        assert np.array_equal(
            knn(X, 7, queries=queries[:count], metric=metric)[1], expected[:count]
        )


def test_minkowski(rng):
    assert_exact(rng.normal(size=(200, 5)), 4, "minkowski", p=3)


@given(
    st.integers(0, 999),
    st.sampled_from([1, 2, 8, 9, 40]),
    st.integers(2, 900),
    st.integers(1, 200),
    st.sampled_from([1, 2, 5]),
)
def test_ties_go_to_the_lower_index(seed, columns, n, k, levels):
    X = np.random.default_rng(seed).integers(0, levels, (n, columns)).astype(float)
    assert_exact(X, min(k, n - 1))


@pytest.mark.parametrize("columns", [3, 24])
@pytest.mark.parametrize("kind", ["offset", "far clusters", "outlier", "twins", "tiny", "huge"])
def test_data_that_defeats_expanded_norms(kind, columns, rng):
    X = rng.normal(size=(1000, columns))
    changed = {
        "offset": X + 1e9,
        "far clusters": X + 1e7 * rng.normal(size=(5, columns))[np.arange(1000) % 5],
        "outlier": np.r_[X, np.full((1, columns), 2.0**100)],
        "twins": np.repeat(X[:50], 20, axis=0) + 1e-9 * X,
        "tiny": X * 1e-100,
        "huge": X * 1e100,
    }
    assert_exact(changed[kind], 12)


@pytest.mark.parametrize("columns", [30, 3000])
@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_sparse_rows(metric, columns, rng):
    assert_exact(
        rng.integers(1, 4, (300, columns)) * (rng.random((300, columns)) < 6 / columns),
        5,
        metric,
        sp.csr_array,
    )


@pytest.mark.parametrize(("columns", "density"), [(256, 0.09), (257, 0.09), (257, 0.11)])
def test_each_side_of_very_sparse(columns, density, rng):
    X = rng.normal(size=(400, columns)) * (rng.random((400, columns)) < density)
    assert_exact(X, 5, form=sp.csr_array)


@pytest.mark.parametrize("n", [16_384, 16_387])
def test_very_sparse_rows_in_one_band_and_in_two(n, rng):
    # Whole numbers tie often. The last rows are so large and so alike that their norms cancel.
    X = rng.integers(1, 3, (n, 300)) * (rng.random((n, 300)) < 0.02) * 1.0
    X[-9:, 0] = 1e9
    some = np.r_[:20, n - 20 : n]
    D = cdist(X[some], X)
    index = NeighborIndex(sp.csr_array(X))
    for queries in (X[some], sp.csr_array(X[some])):
        distances, indices = index.kneighbors(queries, 7)
        assert np.array_equal(indices, np.argsort(D, kind="stable")[:, :7])
        assert np.array_equal(distances, np.sort(D)[:, :7])
    within = index.radius_neighbors(sp.csr_array(X[some]), 4.0)[1]
    assert [sorted(row) for row in within] == [list(np.flatnonzero(row <= 4)) for row in D]
    D[np.arange(40), some] = np.inf
    assert np.array_equal(index.kneighbors(None, 7)[1][some], np.argsort(D, kind="stable")[:, :7])


def test_a_dense_query_leaves_very_sparse_rows_sparse():
    # As dense rows, they would take 400 GB.
    X = sp.eye(10**5, 10**6, format="csr")
    query = np.zeros((1, 10**6))
    query[0, [7, 5]] = 2, 1
    assert NeighborIndex(X).kneighbors(query, 3)[1].tolist() == [[7, 5, 0]]


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
@pytest.mark.parametrize("columns", [3, 30])
@pytest.mark.parametrize("k", [4, 90, 149])
def test_rows_without_a_direction_are_at_one_from_all(metric, columns, k, rng):
    X, new = (rng.normal(size=(n, columns)) * (rng.random((n, 1)) < 0.8) for n in (150, 70))
    for rows, queries in ((X, None), (X, new), (X + 1 + np.arange(columns), new)):
        D = np.nan_to_num(cdist(rows if queries is None else queries, rows, metric), nan=1)
        if queries is None:
            np.fill_diagonal(D, np.inf)
        distances, indices = knn(rows, k, queries=queries, metric=metric)
        assert np.array_equal(indices, np.argsort(D, kind="stable")[:, :k])
        assert_close(distances, np.sort(D)[:, :k])


def test_precomputed_distances(rng):
    X = rng.normal(size=(80, 3))
    D, expected = cdist(X, X), nearest(X, 4)[1]
    assert np.array_equal(knn(D, 4, metric="precomputed")[1], expected)
    graph = sp.csr_array(D * (np.sort(D)[:, [6]] >= D))
    assert np.array_equal(knn(graph, 4, metric="precomputed")[1], expected)
    with pytest.raises(ValueError, match="some samples have only 7"):
        knn(graph, 9, metric="precomputed")


@pytest.mark.parametrize(
    ("columns", "radius"), [(2, 0), (2, 2), (3, np.sqrt(3)), (12, 7), (2, np.inf)]
)
def test_radius_includes_its_border(columns, radius, rng):
    X = rng.integers(0, 6, (200, columns))
    D = cdist(X, X)
    for queries in (None, X):
        distances, indices = radius_neighbors(X, radius, queries=queries)
        for i, row in enumerate(D):
            expected = [
                j
                for j in np.argsort(row, kind="stable")
                if row[j] <= radius and (j != i or queries is X)
            ]
            assert list(indices[i]) == expected
            assert_close(distances[i], row[expected])


def test_too_many_neighbors():
    with pytest.raises(ValueError, match="n_samples = 3, n_neighbors = 3"):
        knn(np.eye(3), 3)
    assert knn(np.eye(3), 3, queries=np.eye(3))[1].tolist() == [[0, 1, 2], [1, 0, 2], [2, 0, 1]]
