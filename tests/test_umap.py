"""UMAP's maps, of usual data and of degenerate data."""

import numpy as np
import pytest
import scipy.sparse as sp
from helpers import assert_close, blobs, nearest
from lowdim import PCA, UMAP, KNeighborsTransformer, profile
from lowdim.metrics import neighbor_recall
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

X, LABELS = load_digits(return_X_y=True)


def accuracy(Y, labels):
    return (labels[nearest(Y, 5)[1]] == labels[:, None]).mean()


def assert_no_strays(Y):
    radii = np.linalg.norm(Y - Y.mean(0), axis=1)
    assert radii.max() < 3.5 * np.sqrt(np.mean(radii**2))
    assert radii.max() < 25


@pytest.mark.parametrize("init", ["auto", "spectral", "pca", "random"])
@pytest.mark.parametrize("dims", [2, 3, 4, 5, 9, 50])
def test_digits_keep_their_neighbours(dims, init):
    Y = UMAP(n_components=dims, init=init).fit_transform(X)
    assert Y.shape == (len(X), dims)
    assert accuracy(Y, LABELS) > 0.975
    assert neighbor_recall(X, Y) > 0.5
    assert_no_strays(Y)


def test_clusters_lie_as_they_do_in_the_data(rng):
    centres = 30 * rng.normal(size=(40, 2)) @ rng.normal(size=(2, 12))
    rows = np.repeat(centres, 50, axis=0) + rng.normal(size=(2000, 12))
    for given, metric in ((rows, "euclidean"), (cdist(rows, rows), "precomputed")):
        Y = UMAP(metric=metric).fit_transform(given)
        assert spearmanr(pdist(centres), pdist(Y[::50]))[0] > 0.9


@pytest.mark.parametrize("n", [800, 3000])
def test_an_even_cloud_is_not_torn_into_clusters(n, rng):
    Y = UMAP().fit_transform(rng.random((n, 4)))
    # The last link that joins the map's parts is no longer than a few neighbours' distance.
    assert linkage(Y, "single")[-1, 2] < 3 * np.median(nearest(Y, 15)[0][:, -1])


def test_far_outliers_leave_the_rest_its_layout(rng):
    rows = rng.random((900, 2)) * [2, 1]
    Y = UMAP().fit_transform(np.r_[rows, 1e6 + rng.random((20, 2))])
    assert spearmanr(pdist(rows), pdist(Y[:900]))[0] > 0.9


def test_the_same_seed_gives_the_same_map_and_none_is_a_seed():
    first, again, other = (UMAP(random_state=seed).fit_transform(X) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert np.array_equal(UMAP().fit_transform(X), UMAP().fit_transform(X))


def test_parameters_that_tune_umap_learn_change_nothing():
    tuning = {"low_memory": False, "unique": True, "optimizer": "adam", "transform_seed": 1}
    assert np.array_equal(UMAP(**tuning).fit_transform(X[:200]), UMAP().fit_transform(X[:200]))


@pytest.mark.parametrize(
    "growing",
    [
        [{"min_dist": value} for value in (0, 0.1, 0.5, 0.99)],
        [{"repulsion_strength": value} for value in (0, 0.3, 1, 4)],
        [{"negative_sample_rate": value} for value in (1, 5, 20)],
    ],
    ids=lambda settings: next(iter(settings[0])),
)
def test_these_part_the_points(growing):
    gaps = [np.median(nearest(UMAP(**params).fit_transform(X), 5)[0]) for params in growing]
    assert (np.diff(np.log(gaps)) > 0.15).all()


def test_spread_only_scales_the_map():
    Y = UMAP(min_dist=0.125 * 1024, spread=1024).fit_transform(X[:300])
    assert_close(Y / 1024, UMAP(min_dist=0.125).fit_transform(X[:300]), 1e-6)


def test_a_fit_goes_on_from_a_settled_map():
    Y = UMAP().fit_transform(X) + 100
    assert_close(UMAP(init=Y, n_epochs=0).fit_transform(X) - 100, Y - 100, 2e-3)
    assert np.median(np.linalg.norm(UMAP(init=Y).fit_transform(X) - Y, axis=1)) < 0.7


@pytest.mark.parametrize(
    ("scale", "shift", "noise", "is_kept"),
    [
        (0.35, 0, 0, True),
        (0.2, 0, 0, False),
        (3.5, 0, 0, True),
        (5, 0, 0, False),
        (1, 7500, 0, True),
        (1, 8000, 0, False),
        (1, 0, 0.3, True),
        (1, 0, 0.7, False),
        (1e-100, 0, 0, False),
        (1e100, 0, 0, False),
    ],
)
def test_other_starts_only_say_where_the_groups_lie(scale, shift, noise, is_kept, rng):
    settled = UMAP().fit_transform(X).astype(float)
    start = scale * settled + shift + noise * rng.normal(size=settled.shape)
    Y = UMAP(init=start, n_epochs=0).fit_transform(X)
    assert (np.abs(Y - start).max() < 0.02) == is_kept
    assert spearmanr(pdist(Y[:200]), pdist(settled[:200]))[0] > 0.9


@pytest.mark.parametrize(
    "start", [PCA(2).fit_transform(X), np.zeros((len(X), 2))], ids=["pca", "0"]
)
def test_a_rough_start_gives_a_whole_map(start):
    assert accuracy(UMAP(init=start).fit_transform(X), LABELS) > 0.975


def test_classes_part_what_the_columns_mix(rng):
    rows, labels = rng.normal(size=(900, 5)), np.arange(900) % 3
    assert accuracy(UMAP().fit_transform(rows), labels) < 0.4
    assert accuracy(UMAP().fit_transform(rows, labels), labels) > 0.95
    values = rng.random(900)
    Y = UMAP(target_metric="l2", target_weight=0.9).fit_transform(rows, y=values)
    assert np.abs(values[nearest(Y, 5)[1]] - values[:, None]).mean() < 0.05


@pytest.mark.parametrize("jitter", [0, 1e-6])
def test_heavy_repeats_do_not_break_the_map(jitter, rng):
    picks = np.r_[np.arange(900), np.repeat([0, 1, 2], 500)]
    Y = UMAP().fit_transform(X[picks] + jitter * rng.normal(size=(len(picks), 64)))
    assert accuracy(Y[:900], LABELS[:900]) > 0.96
    assert_no_strays(Y)


def test_hubs_and_outliers_fling_nothing(rng):
    noise = rng.normal(size=(2500, 80))
    noise[0] = 0
    assert np.bincount(nearest(noise, 14)[1].ravel()).max() > 2000
    assert_no_strays(UMAP().fit_transform(noise))
    far = np.r_[X, 1e6 * rng.normal(size=(5, 64)), 1e9 + rng.normal(size=(20, 64))]
    Y = UMAP().fit_transform(far)
    assert accuracy(Y[: len(X)], LABELS) > 0.97
    assert_no_strays(Y)


@pytest.mark.parametrize("form", ["rows", "graph"])
@pytest.mark.parametrize("pieces", [300, 1900, 2100])
def test_many_pieces_stay_whole_and_apart(pieces, form, rng):
    labels = np.arange(4 * pieces) % pieces
    rows = 100 * rng.normal(size=(pieces, 6))[labels] + rng.normal(size=(len(labels), 6))
    if form == "graph":
        rows = KNeighborsTransformer(n_neighbors=3).fit_transform(rows)
    model = UMAP(4, metric="precomputed" if form == "graph" else "manhattan").fit(rows)
    assert sp.csgraph.connected_components(model.graph_)[0] == pieces
    assert (
        labels[KNeighborsClassifier(3).fit(model.embedding_, labels).kneighbors()[1]]
        == labels[:, None]
    ).mean() > 0.95
    assert_no_strays(model.embedding_)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_zero_rows_under_the_cosine_lie_in_a_gap(form):
    rows = np.r_[np.zeros((30, 64)), X[:600]]
    with pytest.warns(UserWarning, match="No neighbors for 1 of"):
        Y = UMAP(metric="cosine").fit_transform(form(rows))
    model = UMAP(metric="cosine").fit(form(rows[30:]))
    with pytest.warns(UserWarning, match="No neighbors for 1 of"):
        placed = model.transform(form(rows[:1]))
    for zero, others in ((Y[:30], Y[30:]), (placed, model.embedding_)):
        assert cdist(zero, others).min() > 0.7
        assert accuracy(others, LABELS[:600]) > 0.96
        assert_no_strays(np.r_[zero[:1], others])


@pytest.mark.parametrize("init", ["auto", "spectral", "pca", "random"])
@pytest.mark.parametrize("dims", [1, 2, 20])
@pytest.mark.parametrize("n", [2, 3, 5, 15, 16])
def test_fewer_rows_than_neighbours_or_components(n, dims, init):
    model = UMAP(n_components=dims, init=init).fit(X[:n])
    assert model.embedding_.shape == (n, dims)
    assert 0.01 < pdist(model.embedding_).min() <= pdist(model.embedding_).max() < 20
    assert cdist(model.transform(X[20:23]), model.embedding_).min(1).max() < 5


def test_two_neighbours_keep_each_row_beside_its_nearest():
    Y = UMAP(n_neighbors=2).fit_transform(X)
    assert np.linalg.norm(Y - Y[nearest(X, 1)[1][:, 0]], axis=1).max() < 0.5
    assert accuracy(Y, LABELS) > 0.8
    assert_no_strays(Y)


@pytest.mark.parametrize(
    "params",
    [
        {"learning_rate": 1e6},
        {"learning_rate": 0},
        {"repulsion_strength": 1e6, "negative_sample_rate": 10**6},
        {"a": 1, "b": 100},
        {"a": 1, "b": 0.01},
        {"spread": 1e6},
        {"spread": 1e-6, "min_dist": 0},
        {"n_neighbors": 2**62},
        {"local_connectivity": 1e30},
    ],
    ids=str,
)
def test_the_extreme_settings_stay_finite(params):
    model = UMAP(**params).fit(X[:100])
    assert np.isfinite(np.r_[model.embedding_, model.transform(X[100:110])]).all()


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"densmap": True}, "no densMAP"),
        ({"output_dens": True}, "no densMAP"),
        ({"umato": True}, "no UMATO"),
        ({"output_metric": "haversine"}, "no maps in other spaces"),
        ({"transform_mode": "graph"}, "no graph of new rows"),
        ({"n_epochs": [10, 20]}, "'n_epochs'"),
        ({"n_neighbors": 1}, "'n_neighbors'"),
        ({"metric": "hellinger"}, "'metric'.*'cosine'"),
        ({"min_dist": 1.01}, "min_dist must be less than or equal to spread"),
        ({"learning_rate": 2e6}, "learning_rate must be between"),
        ({"repulsion_strength": 2e6}, "repulsion_strength must be between"),
        ({"spread": 2e6}, "spread must be between"),
        ({"b": 101}, "b must be between"),
        ({"a": 1e-70}, "no size that a float can hold"),
        ({"init": np.ones((60, 3))}, "init must be 60 x 2"),
        ({"init": np.full((60, 2), np.nan)}, "init contains NaN"),
    ],
)
def test_what_cannot_be_done_is_refused_at_once(params, cause):
    with profile() as seconds, pytest.raises(ValueError, match=cause):
        UMAP(**params).fit(blobs(60)[0])
    assert set(seconds) <= {"input"}


def test_the_log_and_the_phases(capsys):
    with profile() as seconds:
        UMAP().fit(X)
    assert list(seconds) == ["input", "neighbors", "affinities", "start", "layout"]
    assert not capsys.readouterr().out
    UMAP(verbose=True).fit(X)
    assert capsys.readouterr().out.count("[UMAP]") == 4
