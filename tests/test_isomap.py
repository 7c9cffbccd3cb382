import numpy as np
import pytest
import scipy.sparse as sp
from helpers import assert_close, blobs, nearest, sheet
from lowdim import Isomap
from scipy.spatial.distance import cdist
from sklearn import manifold
from sklearn.datasets import make_swiss_roll


@pytest.mark.parametrize(
    "options",
    [
        {"n_neighbors": 8},
        {"n_neighbors": 8, "path_method": "FW", "eigen_solver": "dense"},
        {"n_neighbors": 8, "path_method": "D", "eigen_solver": "arpack"},
        {"n_neighbors": 8, "p": 1, "n_components": 3},
        {"n_neighbors": 8, "metric": "minkowski", "p": 3},
        {"n_neighbors": None, "radius": 0.4},
        {"n_neighbors": 8, "metric": "precomputed"},
    ],
)
def test_matches_scikit_learn(options):
    X, new = sheet(420)[0], sheet(40, seed=1)[0]
    if options.get("metric") == "precomputed":
        X, new = cdist(X, X), cdist(new, X)
    ours, theirs = Isomap(**options).fit(X), manifold.Isomap(**options).fit(X)
    assert_close(ours.embedding_, theirs.embedding_)
    assert_close(ours.dist_matrix_, theirs.dist_matrix_)
    assert_close(ours.transform(new), theirs.transform(new))
    assert_close(ours.reconstruction_error(), theirs.reconstruction_error(), 1e-8)
    assert_close(ours.kernel_pca_.eigenvalues_, theirs.kernel_pca_.eigenvalues_)
    assert_close(ours.kernel_pca_.transform(-(ours.dist_matrix_**2) / 2), ours.embedding_)


def test_unrolls_the_swiss_roll():
    X, angle = make_swiss_roll(1500, random_state=0)
    Y = Isomap(n_neighbors=10).fit_transform(X)
    assert abs(np.corrcoef(Y[:, 0], angle**2)[0, 1]) > 0.999
    assert abs(np.corrcoef(Y[:, 1], X[:, 1])[0, 1]) > 0.98


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
def test_pieces_are_joined_at_their_closest_points():
    X = blobs(150)[0]
    with pytest.warns(UserWarning, match="connected components") as caught:
        ours = Isomap().fit(X)
    assert len(caught) == 1
    with pytest.warns(UserWarning, match="connected components"):
        assert_close(ours.dist_matrix_, manifold.Isomap().fit(X).dist_matrix_)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "precomputed"])
@pytest.mark.parametrize("cols", [3, 20])
def test_large_and_small_pieces_are_joined_alike(cols, metric, rng):
    """From 256 rows on, a piece is searched."""
    labels = rng.permutation(np.repeat(np.arange(5), [30, 300, 255, 256, 12]))
    X = rng.normal(size=(len(labels), cols)) + 40 * rng.normal(size=(5, cols))[labels]
    X = cdist(X, X) if metric == "precomputed" else X
    expected = manifold.Isomap(metric=metric).fit(X).dist_matrix_
    assert_close(Isomap(metric=metric).fit(X).dist_matrix_, expected)


def test_sparse_precomputed_graphs():
    path = sp.diags_array([np.ones(9)], offsets=[1])
    assert_close(
        np.abs(np.diff(Isomap(metric="precomputed", n_components=1).fit_transform(path)[:, 0])),
        np.ones(9),
    )
    with pytest.raises(RuntimeError, match="number of connected components"):
        Isomap(metric="precomputed").fit(sp.block_diag([path, path]))


def test_duplicates_are_at_distance_zero():
    X = sheet(90)[0]
    model = Isomap(n_neighbors=10).fit(np.r_[X, X])
    assert not model.dist_matrix_.diagonal(90).any()
    assert_close(model.embedding_[:90], model.embedding_[90:])


def test_a_ring_is_repeatable_and_its_negative_spectrum_gives_zeros():
    angles = np.arange(200) * np.pi / 100
    X = np.c_[np.cos(angles), np.sin(angles)]
    assert np.array_equal(
        Isomap(n_neighbors=2).fit_transform(X), Isomap(n_neighbors=2).fit_transform(X)
    )
    Y = Isomap(n_neighbors=2, n_components=150).fit_transform(X)
    assert Y.any(axis=0).tolist() == [True] * 100 + [False] * 50


def test_a_query_beyond_the_radius_enters_at_its_nearest_row():
    X = np.arange(10.0)[:, None]
    model = Isomap(n_neighbors=None, radius=1.5, n_components=1).fit(X)
    assert_close(model.transform([[-20], [2.5]]), [[24.5], [2]])


def test_nbrs():
    X = sheet(100)[0]
    index = Isomap(n_neighbors=7).fit(X).nbrs_
    distances, indices = nearest(X, 7)
    assert np.array_equal(index.kneighbors(return_distance=False), indices)
    assert_close(index.kneighbors_graph(mode="distance").sum(), distances.sum())
    assert index.radius_neighbors_graph(X, 0.5).sum() == (cdist(X, X) <= 0.5).sum()
