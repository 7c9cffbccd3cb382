"""A seeded sweep of t-SNE's and UMAP's schedules: no map collapses, and none is left unsettled."""

import numpy as np
import pytest
from helpers import nearest
from lowdim import TSNE, UMAP
from lowdim.metrics import neighbor_recall
from lowdim.neighbors import knn
from sklearn.datasets import load_digits, make_blobs


def make(kind, n):
    rng = np.random.default_rng(n)
    if kind == "digits":
        return np.resize(load_digits().data, (n, 64)) + rng.normal(size=(n, 64))
    if kind == "noise":
        return rng.normal(size=(n, 50))
    cubes = 2 if kind == "two cubes" else 1
    return rng.random((n, 6)) + 20 * np.eye(6)[np.arange(n) % cubes]


def assert_unfolded(X, Y, least_recall, least_deviation=0.5):
    assert len(np.unique(Y, axis=0)) > 0.99 * len(Y)
    assert np.linalg.svd(Y - Y.mean(0), compute_uv=False)[-1] / np.sqrt(len(Y)) > least_deviation
    assert neighbor_recall(X, Y) > least_recall


#: The last rate leaves its floor at 100 rows, the momentum changes at 2,000, and the first phase
#: at 2,400.
SIZES = [(99, 10), (101, 10), (500, 60), (800, 30), (1999, 100), (2000, 30), (2400, 60), (2401, 60)]


@pytest.mark.parametrize(("n", "perplexity"), SIZES)
@pytest.mark.parametrize(
    ("kind", "dims"), [("cube", 1), ("cube", 2), ("cube", 3), ("two cubes", 2), ("digits", 2)]
)
def test_no_map_collapses(kind, dims, n, perplexity):
    X = make(kind, n)
    Y = TSNE(dims, perplexity=perplexity).fit_transform(X)
    assert_unfolded(X, Y, 0.1 if dims == 1 else 0.4)


#: From 4,000 rows the repulsion comes from a mesh, and the light edges are reused. From 20,000 the
#: repulsion is too, and above that the search is approximate.
@pytest.mark.parametrize("n", [3999, 4000, 19_999, 20_001])
def test_large_maps_with_and_without_reused_forces(n):
    X = make("cube", n)
    model = TSNE(perplexity=10).fit(X)
    assert_unfolded(X, model.embedding_, 0.35)
    assert model._model.index.search == ("approximate" if n > 20_000 else "exact")


@pytest.mark.parametrize("kind", ["two cubes", "digits"])
@pytest.mark.parametrize(
    "options",
    [
        {"dof": 0.5},
        {"init": "spectral"},
        {"init": "random", "random_state": 0, "early_exaggeration": 50},
        {"perplexity": [10, 200], "neighbors": "approximate"},
        {"n_components": 3, "max_iter": 400},
        # Below and above the early phase's stable rate.
        {"learning_rate": 80, "max_iter": 500},
        {"learning_rate": 90, "max_iter": 500},
    ],
    ids=str,
)
def test_no_setting_collapses_a_map_with_reused_forces(options, kind):
    X = make(kind, 4000)
    assert_unfolded(X, TSNE(**{"perplexity": 10} | options).fit_transform(X), 0.4)


#: A numeric rate reuses the light edges from 20,000 rows, if it is at most a quarter of their
#: number, and for longer at 1/512. It reuses the repulsion from 50,000 rows, at 1/64 or less.
RATES = [(19_999, 5000), (20_000, 5000), (20_000, 5001), (49_999, 780)]


@pytest.mark.parametrize(("n", "rate"), RATES + [(50_000, rate) for rate in (97, 780, 790)])
def test_a_large_map_unfolds_at_a_numeric_rate(n, rate):
    X = make("cube", n)[:, :2]
    Y = TSNE(perplexity=4, learning_rate=rate, max_iter=320).fit_transform(X)
    # A rate that high tears the sheet in the early phase, as it does without any reuse.
    assert_unfolded(X[:3000], Y[:3000], 0.4 if rate >= 5000 else 0.7)


@pytest.mark.parametrize("kind", ["cube", "two cubes"])
@pytest.mark.parametrize(
    "options",
    [
        {"learning_rate": 20},
        {"early_exaggeration": 50},
        {"init": "random", "random_state": 0},
        {"init": "spectral"},
        {"dof": 0.3},
        {"dof": 0.7, "n_components": 3},
        {"perplexity": [10, 200]},
        {"method": "exact", "early_exaggeration": 30, "learning_rate": 10},
    ],
    ids=str,
)
def test_no_setting_collapses_a_map_or_its_clusters(options, kind):
    X = make(kind, 600)
    assert_unfolded(X, TSNE(**{"perplexity": 50} | options).fit_transform(X), 0.45)


@pytest.mark.parametrize("n", [600, 4000])
@pytest.mark.parametrize("dof", [0.01, 3, 100])
def test_extreme_tails_keep_clusters_apart(dof, n):
    X = make("two cubes", n)
    Y = TSNE(perplexity=10, dof=dof, max_iter=400).fit_transform(X)
    assert len(np.unique(Y, axis=0)) > 0.99 * n
    assert ((knn(Y, 1)[1][:, 0] - np.arange(n)) % 2 == 0).mean() > 0.99


@pytest.mark.parametrize("n", [600, 4000])
def test_a_map_that_was_exaggerated_to_specks_unfolds_in_a_later_run(n):
    X = make("two cubes", n)
    model = TSNE(perplexity=10, exaggeration=50, warm_start=True).fit(X)
    assert_unfolded(X, model.set_params(exaggeration=1).fit_transform(X), 0.4)


def test_reused_forces_do_not_make_an_exaggerated_map_swing():
    X = make("two cubes", 4000)
    Y = TSNE(max_iter=250).fit_transform(X)
    assert np.median(np.linalg.norm(Y - Y[knn(X, 1)[1][:, 0]], axis=1)) < 0.01


def test_a_sparse_map_of_clumps_does_not_stop_early():
    """On such a map the mesh's Z is too low, which would mislead the test of convergence."""
    X = make("digits", 450)[np.arange(4500) % 450]
    on_mesh, on_tree = (TSNE(angle=angle).fit(X).kl_divergence_ for angle in (0.5, 0.39))
    assert on_mesh < 1.05 * on_tree


@pytest.mark.parametrize("distinct", range(410, 510, 10))
def test_swinging_clumps_are_not_taken_for_convergence(distinct):
    """On these maps the swings undo the gain of steps 450 to 500, at times almost exactly."""
    X = make("digits", distinct)[np.arange(10 * distinct) % distinct]
    assert TSNE().fit(X).n_iter_ > 700


def test_small_clusters_are_as_sharp_where_the_repulsion_is_reused_to_the_end():
    X = make_blobs(20_000, 20, centers=500, random_state=0)[0]
    below, above = (TSNE().fit(rows) for rows in (X[:-1], X))
    assert above.kl_divergence_ < 1.05 * below.kl_divergence_
    assert neighbor_recall(X, above.embedding_) > neighbor_recall(X[:-1], below.embedding_) - 0.01


@pytest.mark.parametrize("offset", [0, 1e3])
def test_a_start_far_from_the_origin(offset, rng):
    X = make("cube", 800)
    start = 1e-4 * rng.normal(size=(800, 2)) + offset
    assert_unfolded(X, TSNE(init=start).fit_transform(X), 0.45)


@pytest.mark.parametrize("n", [400, 2500])
@pytest.mark.parametrize("exaggeration", [1.5, 2, 4])
def test_an_exaggerated_map_is_as_good_as_with_a_plain_rate(exaggeration, n):
    X = make("digits", n)
    automatic, plain = (
        neighbor_recall(X, TSNE(exaggeration=exaggeration, learning_rate=rate).fit_transform(X))
        for rate in ("auto", 50)
    )
    assert automatic > plain - 0.015


@pytest.mark.parametrize(("dims", "seed"), [(1, 0), (2, 0), (2, 1), (2, 2), (2, 9)])
def test_a_map_with_hubs_settles(dims, seed):
    X = np.random.default_rng(seed).normal(size=(2200, 50))
    assert np.bincount(nearest(X, 30)[1].ravel()).max() > 300
    automatic, plain = (
        TSNE(dims, perplexity=80, learning_rate=rate).fit(X).kl_divergence_ for rate in ("auto", 50)
    )
    assert automatic < 1.01 * plain


@pytest.mark.parametrize(
    ("X", "perplexity"),
    [(make_blobs(100, 10, centers=2, random_state=0)[0], 80), (make("noise", 10_000), 30)],
    ids=["beside a tiny divergence", "beside a large map's least gain"],
)
def test_slight_swings_leave_the_rate_alone(X, perplexity):
    last_check = TSNE(perplexity=perplexity).fit(X).n_iter_ + 1
    model = TSNE(perplexity=perplexity, callback=lambda step, *_: step == last_check).fit(X)
    assert model._model.pause.halvings == 0


#: The samples reach their most at 256 rows and their fewest at 4,096. Past 1,000 rows the graph is
#: coarsened, and past about 4,000 twice.
@pytest.mark.parametrize("n", [100, 255, 257, 1000, 1001, 2400, 4095, 4097])
@pytest.mark.parametrize(
    ("kind", "dims"),
    [("cube", 1), ("cube", 2), ("cube", 3), ("cube", 5), ("two cubes", 2), ("digits", 2)],
)
def test_no_umap_collapses(kind, dims, n):
    X = make(kind, n)
    Y = UMAP(n_components=dims).fit_transform(X)
    # Five axes leave a few rows so much room that their whole map is small.
    assert_unfolded(X, Y, 0.05 if dims == 1 else 0.25, 0.1 if dims == 5 else 0.5)


@pytest.mark.parametrize(("n", "least_recall"), [(20_000, 0.15), (80_000, 0.1)])
def test_no_large_umap_collapses(n, least_recall):
    X = make("cube", n)
    Y = UMAP().fit_transform(X)
    assert_unfolded(X[: n // 10], Y[: n // 10], least_recall)


@pytest.mark.parametrize("kind", ["cube", "two cubes"])
@pytest.mark.parametrize("n", [600, 2400])
@pytest.mark.parametrize(
    "options",
    [
        {"learning_rate": 0.1},
        {"learning_rate": 10},
        {"n_epochs": 30},
        {"n_neighbors": 100},
        {"min_dist": 0},
        {"min_dist": 1},
        {"init": "random"},
        {"init": "spectral"},
    ],
    ids=str,
)
def test_no_setting_collapses_a_umap(options, n, kind):
    X = make(kind, n)
    assert_unfolded(X, UMAP(**options).fit_transform(X), 0.15)
