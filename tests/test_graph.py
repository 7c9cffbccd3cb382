import numpy as np
import pytest
import scipy.sparse as sp
from helpers import assert_close, sheet
from hypothesis import given
from hypothesis import strategies as st
from lowdim.graph import neighbor_graph, shortest_paths
from scipy.sparse.csgraph import shortest_path
from sklearn.neighbors import kneighbors_graph, radius_neighbors_graph

METHODS = ["auto", "FW", "D"]


def test_neighbor_graphs_are_scikit_learns_made_symmetric():
    X = sheet(300)[0]
    theirs = kneighbors_graph(X, 6, mode="distance")
    assert_close(neighbor_graph(X, 6).toarray(), theirs.maximum(theirs.T).toarray())
    assert_close(
        neighbor_graph(X, radius=0.3).toarray(),
        radius_neighbors_graph(X, 0.3, mode="distance").toarray(),
    )


@pytest.mark.parametrize("method", METHODS)
@given(seed=st.integers(0, 999), n=st.integers(1, 420), degree=st.sampled_from([0.5, 2, 9]))
def test_random_graphs_match_scipy(method, seed, n, degree):
    rng = np.random.default_rng(seed)
    edges = int(degree * n)
    graph = sp.csr_array(
        (rng.random(edges) ** 4, rng.integers(0, n, (2, edges), dtype=np.int32)), (n, n)
    )
    expected = shortest_path(graph, method="D", directed=False)
    distances = shortest_paths(graph, method=method)
    assert_close(distances, expected, 1e-14)
    assert np.array_equal(distances, distances.T)
    sources = rng.integers(0, n, 19)
    assert_close(shortest_paths(graph, sources, method=method), expected[sources], 1e-14)


@pytest.mark.parametrize("method", METHODS)
def test_hop_counts(method):
    graph = neighbor_graph(sheet(700)[0], 5)
    expected = shortest_path(sp.csr_matrix(graph.toarray()), unweighted=True)
    assert np.array_equal(shortest_paths(graph, method=method, unweighted=True), expected)
    assert np.array_equal(shortest_paths(graph, 7, method=method, unweighted=True), expected[7])


def test_the_worst_case_of_label_correction(rng):
    # A hub puts every vertex two hops away, but the short routes wind through a shuffled chain.
    n = 1500
    chain, hub = rng.permutation(n), np.full(n, n)
    lengths = np.r_[np.ones(n - 1), np.full(n, 1e6)]
    graph = sp.csr_array(
        (lengths, (np.r_[chain[1:], hub], np.r_[chain[:-1], chain])), (n + 1, n + 1)
    )
    place = np.argsort(chain)
    assert np.array_equal(shortest_paths(graph)[:n, :n], np.abs(place[:, None] - place))


def test_the_worst_case_of_batched_dijkstra():
    # Most edges are long, so the whole tangle of short ones falls within one step.
    n = 300
    i, j = np.triu_indices(n, 1)
    tangle = sp.csr_array((1e-9 * (j - i) ** 2.0, (i, j)), (n, n))
    graph = sp.block_diag([tangle, sp.csr_array(np.ones((400, 400)))])
    assert_close(shortest_paths(graph, 0, method="D")[:n], 1e-9 * np.arange(n))


@pytest.mark.parametrize("method", METHODS)
def test_stored_zeros_are_edges_and_dense_zeros_are_not(method):
    graph = sp.csr_array(([0.0, 2], ([0, 1], [1, 2])), (3, 3))
    assert shortest_paths(graph, 0, method=method).tolist() == [0, 0, 2]
    assert shortest_paths(graph.toarray(), 0, method=method).tolist() == [0, np.inf, np.inf]


@pytest.mark.parametrize(
    ("graph", "sources", "cause"),
    [
        ([[0, -1], [1, 0]], None, "negative"),
        ([[0, np.nan], [1, 0]], None, "NaN"),
        ([[0, 1, 1]], None, "square"),
        (np.ones((2, 2)), [2], "source 2"),
        (np.ones((2, 2)), [0.5], "vertex number"),
    ],
)
def test_bad_graphs(graph, sources, cause):
    with pytest.raises(ValueError, match=cause):
        shortest_paths(graph, sources)
