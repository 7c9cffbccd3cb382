"""UMAP's graph and curve, against the paper's definitions and against umap-learn."""

import inspect
import os
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from helpers import assert_close, blobs, nearest, run_python
from hypothesis import given
from hypothesis import strategies as st
from lowdim import UMAP, KNeighborsTransformer
from scipy.optimize import brentq, curve_fit
from scipy.spatial.distance import cdist

X = np.random.default_rng(0).normal(size=(150, 6))
CLASSES = np.arange(150) % 3
VALUES = np.random.default_rng(1).normal(size=150)


def graph_of(X, y=None, **params):
    return UMAP(n_epochs=0, **params).fit(X, y).graph_.toarray()


def by_definition(X, k, connectivity=1.0, mix=1.0):
    directed = np.zeros((len(X), len(X)))
    for row, d, indices in zip(directed, *nearest(X, k - 1), strict=True):
        excess = np.maximum(d - np.interp(connectivity, np.arange(k), np.r_[0, d]), 0)

        def surplus(sigma, excess=excess):
            return np.exp(-excess / sigma).sum() - np.log2(k)

        least = 1e-3 * d.sum() / k
        sigma = least if surplus(least) > 0 else brentq(surplus, least, 1e9 * least)
        row[indices] = np.exp(-excess / sigma)
    both = directed * directed.T
    return mix * (directed + directed.T - both) + (1 - mix) * both


@given(
    seed=st.integers(0, 99),
    k=st.integers(3, 40),
    connectivity=st.sampled_from([0, 0.5, 1, 2.5, 6]),
    mix=st.sampled_from([0.3, 1]),
    scale=st.sampled_from([1e-100, 1, 1e100]),
)
def test_memberships_follow_the_paper(seed, k, connectivity, mix, scale):
    rows = blobs(60, seed=seed)[0]
    params = {"n_neighbors": k, "local_connectivity": connectivity, "set_op_mix_ratio": mix}
    assert_close(graph_of(rows * scale, **params), by_definition(rows, k, connectivity, mix), 1e-6)


CASES = {
    "default": (None, {}),
    "cosine": (None, {"metric": "cosine", "n_neighbors": 6}),
    "keywords": (None, {"metric": "minkowski", "metric_kwds": {"p": 3}}),
    "aliases": (
        None,
        {"metric": "standardised_euclidean", "metric_kwds": {"sigma": np.arange(1.0, 7)}},
    ),
    "mutual": (None, {"set_op_mix_ratio": 0.2, "local_connectivity": 1.5}),
    "classes": (CLASSES, {}),
    "some classes": (np.where(VALUES > 0, CLASSES, -1), {"target_weight": 0.2}),
    "only classes": (CLASSES, {"target_weight": 1.0}),
    "values": (VALUES, {"target_metric": "l1", "target_weight": 0.3}),
    "mostly values": (
        VALUES,
        {"target_metric": "l1", "target_weight": 0.8, "target_n_neighbors": 7},
    ),
}


@pytest.fixture(scope="module")
def umap_learn(tmp_path_factory):
    """Its graphs and its signature. Compiling it would take a minute, and change no value."""
    folder = tmp_path_factory.mktemp("umap")
    (folder / "in").write_bytes(pickle.dumps((X, CASES)))
    code = """
        import inspect, pathlib, pickle, umap
        X, cases = pickle.loads(pathlib.Path("in").read_bytes())
        graphs = {
            name: umap.UMAP(transform_mode="graph", **params).fit(X, y).graph_.toarray()
            for name, (y, params) in cases.items()
        }
        pathlib.Path("out").write_bytes(pickle.dumps((graphs, inspect.signature(umap.UMAP))))
    """
    run_python(code=code, cwd=folder, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    return pickle.loads((folder / "out").read_bytes())


@pytest.mark.parametrize("name", CASES)
def test_the_graph_is_umap_learns(name, umap_learn):
    y, params = CASES[name]
    assert_close(graph_of(X, y, **params), umap_learn[0][name], 1e-4)


def test_the_signature_extends_umap_learns(umap_learn):
    theirs, ours = (
        [(p.name, p.kind, p.default) for p in signature.parameters.values()]
        for signature in (umap_learn[1], inspect.signature(UMAP))
    )
    assert ours[: len(theirs)] == theirs


@pytest.mark.parametrize(("min_dist", "spread"), [(0, 1), (0.1, 1), (1, 1), (0.2, 3), (0.1, 0.3)])
def test_the_curve_is_the_least_squares_one(min_dist, spread):
    d = np.linspace(0, 3 * spread, 300)[1:]
    wanted = np.minimum(np.exp((min_dist - d) / spread), 1)
    expected = curve_fit(lambda d, a, b: 1 / (1 + a * d ** (2 * b)), d, wanted)[0]
    model = UMAP(min_dist=min_dist, spread=spread).fit(X)
    a, b = model._model.options.a, model._model.options.b
    assert (a, b) == pytest.approx(expected, 1e-4)
    assert np.array_equal(UMAP(a=a, b=b, min_dist=9).fit_transform(X), model.embedding_)


def test_distances_and_neighbours_may_be_given():
    expected = by_definition(X, 15)
    distances, indices = nearest(X, 20)
    with_itself = np.c_[np.arange(150), indices], np.c_[np.zeros(150), distances]
    # scanpy's obsp["distances"] has one fewer than its n_neighbors, and leaves the row itself out.
    scanpys = sp.csr_matrix(
        (distances[:, :14].ravel(), indices[:, :14].ravel(), np.arange(151) * 14)
    )
    for given_distances in (
        cdist(X, X),
        scanpys,
        KNeighborsTransformer(n_neighbors=30).fit_transform(X),
    ):
        assert_close(graph_of(given_distances, metric="precomputed"), expected, 1e-6)
    for lists in (with_itself, (*with_itself, "an index"), (indices, distances)):
        assert_close(graph_of(X[:, :2], precomputed_knn=lists), expected, 1e-6)


def test_gaps_and_repeats_in_given_lists_are_left_out():
    distances, indices = nearest(X, 9)
    untidy = (
        np.c_[indices, np.full(150, -1), indices[:, 0], (np.arange(150) + 75) % 150],
        np.c_[distances, np.zeros(150), distances[:, 0], np.full(150, np.inf)],
    )
    assert np.array_equal(
        graph_of(X, precomputed_knn=untidy), graph_of(X, precomputed_knn=(indices, distances))
    )


@pytest.mark.parametrize(
    ("lists", "cause"),
    [
        ((np.zeros((9, 3), int), np.ones((9, 3))), "for the 150 rows"),
        ((np.zeros((150, 3), int), np.ones((150, 4))), "of one shape"),
        ((np.full((150, 3), 150), np.ones((150, 3))), "integers from -1 to 149"),
        ((np.ones((150, 1), int), np.full((150, 1), np.nan)), "NaN"),
        ((np.ones((150, 1), int), np.full((150, 1), -1)), "Negative"),
    ],
)
def test_bad_lists(lists, cause):
    with pytest.raises(ValueError, match=cause):
        UMAP(precomputed_knn=lists).fit(X)


def test_a_copy_is_joined_to_its_first_and_changes_nothing_else():
    picks = np.r_[0, 0, np.arange(1, 150), [7] * 40, 0]
    firsts = np.unique(picks, return_index=True)[1]
    expected = np.zeros((len(picks), len(picks)))
    expected[np.ix_(firsts, firsts)] = graph_of(X, CLASSES)
    for copy in set(range(len(picks))) - set(firsts):
        expected[copy, firsts[picks[copy]]] = expected[firsts[picks[copy]], copy] = 1
    for form in (np.asarray, sp.csr_array):
        model = UMAP().fit(form(X[picks]), CLASSES[picks])
        assert model.graph_.has_canonical_format
        assert_close(model.graph_.toarray(), expected, 1e-6)
    assert np.array_equal(
        UMAP().fit_transform(X[picks], CLASSES[picks]), UMAP().fit_transform(X, CLASSES)[picks]
    )


def test_classes_as_users_have_them():
    known = VALUES > 0
    expected = graph_of(X, np.where(known, CLASSES, -1))
    names = np.array(["a", "b", "-1"], object)[CLASSES]
    missing = np.where(known, names, None)
    for y in (
        missing,
        list(np.where(known, names, -1)),
        np.where(known, CLASSES + 0.5, np.nan),
        np.ma.array(CLASSES + 2**62, mask=~known),
        pd.Series(missing, dtype="category"),
        pd.Series(missing, dtype="string"),
        pd.DataFrame({"y": missing}),
    ):
        assert np.array_equal(graph_of(X, y), expected)


@pytest.mark.parametrize(
    ("y", "params", "cause"),
    [
        (CLASSES[1:], {}, "each of the 150 rows, not 149"),
        (X, {}, "one label for each row"),
        (np.r_[np.nan, VALUES[1:]], {"target_metric": "l2"}, "y contains NaN"),
    ],
)
def test_bad_targets(y, params, cause):
    with pytest.raises(ValueError, match=cause):
        UMAP(**params).fit(X, y)


@pytest.mark.parametrize(("limit", "edges"), [(2, 4), (np.nextafter(2, 3), 6)])
def test_rows_at_the_disconnection_distance_are_no_neighbours(limit, edges):
    line = np.array([[0.0], [1], [3], [4]])
    assert np.count_nonzero(graph_of(line, disconnection_distance=limit)) == edges


def test_sets_that_share_nothing_are_no_neighbours():
    sets = np.kron(np.eye(4), np.triu(np.ones((5, 5))))
    assert not graph_of(sets, metric="jaccard")[:5, 5:].any()
    assert graph_of(sets, metric="jaccard", disconnection_distance=np.inf)[:5, 5:].any()


@pytest.mark.parametrize("shared", [0, 1e-9])
def test_a_row_at_right_angles_to_all_has_no_neighbours(shared, recwarn):
    rows = np.r_[np.c_[abs(X), np.zeros(150)], [[shared] * 6 + [1]]]
    assert graph_of(rows, metric="cosine")[-1].any() == (shared > 0)
    assert len(recwarn) == (shared == 0)
