"""Each metric of the core, on each of its routes, against SciPy and scikit-learn."""

import pickle

import lowdim
import numpy as np
import pytest
import scipy.sparse as sp
from helpers import assert_close, nearest
from hypothesis import given
from hypothesis import strategies as st
from lowdim.neighbors import NeighborIndex, knn
from lowdim.pairwise import distance_matrix
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

SETS = ["jaccard", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]
SUMS = ["cityblock", "canberra", "braycurtis", "hamming"]


def assert_searches_match(X, queries, D, **metric):
    """`D` has the distances from the queries. Rounding may order those that are nearly tied."""
    index = NeighborIndex(X, 5, **metric)
    for search in (index, pickle.loads(pickle.dumps(index))):
        distances, indices = search.kneighbors(queries)
        np.testing.assert_allclose(distances, np.sort(D)[:, :5], rtol=1e-10)
        np.testing.assert_allclose(distances, np.take_along_axis(D, indices, 1), rtol=1e-10)
    radius = np.quantile(D, 0.1, method="lower") * (1 + 1e-9)
    assert np.array_equal(index.radius_neighbors_graph(queries, radius).toarray(), radius >= D)


@pytest.mark.parametrize("metric", SETS + SUMS)
@pytest.mark.parametrize(
    ("cols", "density"),
    [(8, 0.7), (9, 0.7), (16, 0.5), (17, 0.5), (64, 0.3), (65, 0.3), (300, 0.11), (300, 0.09)],
)
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_sets_and_sums(form, cols, density, metric, rng):
    X = (rng.random((330, cols)) < density) * rng.integers(-2, 9, (330, cols))
    X[:, 0] = 1
    X[300] = X[0]
    plain = X != 0 if metric in SETS else X
    D = cdist(plain[300:], plain[:300], metric)
    many = distance_matrix(form(X[300:]), form(X[:300]), metric)
    assert_close(many, D, 1e-13)
    assert np.array_equal(distance_matrix(form(X[300:301]), form(X[:300]), metric), many[:1])
    assert_close(knn(form(X), 4, metric=metric)[0], nearest(plain, 4, metric)[0], 1e-13)
    assert_searches_match(form(X[:300]), form(X[300:]), D, metric=metric)


@pytest.mark.parametrize("metric", ["jaccard", "dice", "sokalsneath", "yule", *SUMS])
@pytest.mark.parametrize("cols", [3, 400])
def test_empty_rows_and_stored_zeros_are_at_distance_zero(cols, metric):
    X = sp.csr_array(([0.0], ([1], [2])), (12, cols))
    assert not distance_matrix(X, X, metric).any()


@given(st.integers(0, 999), st.sampled_from([257, 3000, 10**6]), st.integers(1, 300))
def test_sparse_rows_of_any_width_find_their_shared_columns(seed, cols, rows):
    rng = np.random.default_rng(seed)
    small = rng.normal(size=(rows, 40)) * (rng.random((rows, 40)) < 0.2)
    i, j = small.nonzero()
    X = sp.csr_array((small[i, j], (i, rng.choice(cols, 40, replace=False)[j])), (rows, cols))
    for metric in ("cityblock", "sqeuclidean", "canberra"):
        assert_close(distance_matrix(X, metric=metric), cdist(small, small, metric), 1e-13)


@pytest.mark.parametrize("metric", ["cityblock", "chebyshev", "canberra", "hamming", "minkowski"])
def test_a_radius_among_the_rows_of_a_tree(metric, rng):
    X, params = rng.integers(-9, 9, (500, 3)), {"p": 3} if metric == "minkowski" else {}
    D = cdist(X, X, metric, **params)
    np.fill_diagonal(D, np.inf)
    radius = {"canberra": 0.7001, "hamming": 1 / 3}.get(metric, 5)
    found = NeighborIndex(X, radius=radius, metric=metric, **params).radius_neighbors_graph()
    assert np.array_equal(found.toarray(), radius * (1 + 1e-12) >= D)


@pytest.mark.parametrize("p", [0.5, 2.5, 3, 50])
@pytest.mark.parametrize("scale", [1e-110, 1e-80, 1, 1e80, 1e110])
def test_minkowski_searches_within_and_beyond_the_range_of_powers(scale, p, rng):
    X, queries = rng.normal(size=(300, 3)), rng.normal(size=(40, 3))
    D = scale * cdist(queries, X, "minkowski", p=p)
    assert_searches_match(scale * X, scale * queries, D, metric="minkowski", p=p)


@pytest.mark.parametrize("spread", [1e-4, 1])
def test_haversine(spread, rng):
    X, queries = np.split([0.1, np.pi] + spread * rng.uniform(-1.4, 1.4, (440, 2)), [400])
    X[::2, 1] -= 2 * np.pi
    D = haversine_distances(queries, X)
    assert_close(distance_matrix(queries, X, "haversine"), D, 1e-10)
    assert_close(knn(X, 3, queries=queries, metric="haversine")[0], np.sort(D)[:, :3], 1e-8)
    for radius in (np.median(D) * (1 + 1e-9), 4):
        graph = NeighborIndex(X, metric="haversine").radius_neighbors_graph(queries, radius)
        assert np.array_equal(graph.toarray(), radius >= D)
    assert_close(distance_matrix([[0, 0]], [[0, np.pi]], "haversine"), [[np.pi]], 1e-8)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("cols", [4, 20])
@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_scaled_metrics_beside_a_timestamp(metric, cols, form, rng):
    small = np.round(1000 * rng.normal(size=(340, cols)) @ rng.normal(size=(cols, cols)))
    scales = {"V": small[:300].var(0, ddof=1)}
    if metric == "mahalanobis":
        scales = {"VI": np.linalg.inv(np.cov(small[:300].T))}
    D = cdist(small[300:], small[:300], metric, **scales)
    X = np.c_[2.0**60 + 2**30 * small[:, 0], small[:, 1:]]
    assert_close(distance_matrix(form(X[300:]), form(X[:300]), metric), D, 1e-8)
    assert_searches_match(form(small[:300]), form(small[300:]), D, metric=metric, **scales)


def test_mahalanobis_under_a_pseudo_inverse_and_an_asymmetric_matrix(rng):
    X = rng.normal(size=(90, 4))
    X = np.c_[X, X[:, 0] + X[:, 1], np.full(90, 0.1)]
    twist = np.triu(rng.normal(size=(6, 6)))
    VI = np.linalg.pinv(np.cov(X.T), 1e-12) + twist - twist.T
    expected = cdist(X, X, "mahalanobis", VI=VI)
    assert_close(distance_matrix(X, metric="mahalanobis", VI=VI), expected, 1e-9)
    assert not distance_matrix(X, metric="mahalanobis", VI=np.zeros((6, 6))).any()


@pytest.mark.parametrize(("negative", "is_refused"), [(-1e-5, False), (-1e-3, True)])
def test_how_indefinite_an_inverse_covariance_may_be(negative, is_refused):
    options = {"metric": "mahalanobis", "VI": np.diag([1, negative])}
    if is_refused:
        with pytest.raises(ValueError, match="semi-definite"):
            distance_matrix(np.eye(2), **options)
    else:
        assert_close(distance_matrix(np.eye(2), **options), 1 - np.eye(2))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"metric": "haversine"}, "only valid in 2 dimensions"),
        ({"metric": "seuclidean", "V": [1, 1]}, "each of the 3 columns"),
        ({"metric": "seuclidean", "V": [1, 0, 1]}, "above 0"),
        ({"metric": "seuclidean", "V": [1, 1e-300, 1]}, "too large"),
        ({"metric": "mahalanobis", "VI": np.eye(2)}, "VI must be 3 x 3"),
        ({"metric": "mahalanobis", "VI": np.full((3, 3), np.nan)}, "VI contains NaN"),
        ({"metric": "braycurtis"}, "its negative"),
    ],
)
def test_what_a_metric_cannot_measure(options, cause):
    with pytest.raises(ValueError, match=cause):
        distance_matrix([[1, 2, 3], [-1, -2, -3]], **options)


def test_keywords_that_the_core_lacks_are_still_taken(rng):
    X, w = rng.integers(0, 3, (20, 5)), rng.random(5)
    assert_close(distance_matrix(X, metric="hamming", w=w), cdist(X, X, "hamming", w=w))


def test_lle_takes_the_scales_of_an_index(rng):
    X, V = rng.normal(size=(80, 3)), [1, 9, 4]
    embed, sizes = lowdim.manifold.locally_linear_embedding, {"n_neighbors": 9, "n_components": 2}
    expected = embed(X, metric="seuclidean", metric_params={"V": V}, **sizes)
    np.testing.assert_equal(embed(NeighborIndex(X, metric="seuclidean", V=V), **sizes), expected)
