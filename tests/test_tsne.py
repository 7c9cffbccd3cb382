import numpy as np
import pytest
import scipy.sparse as sp
from helpers import assert_close, blobs, nearest
from lowdim import TSNE
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn import manifold
from sklearn.datasets import load_digits
from sklearn.metrics import silhouette_score
from sklearn.neighbors import KNeighborsClassifier
from tsne_reference import affinities, conditionals, core_fit, divergence, similarities


def label_agreement(Y, labels):
    return (labels[nearest(Y, 1)[1][:, 0]] == labels).mean()


@pytest.mark.parametrize(
    ("method", "dims"),
    [
        ("barnes_hut", 1),
        ("barnes_hut", 2),
        ("barnes_hut", 3),
        ("exact", 2),
        ("exact", 3),
        ("exact", 6),
    ],
)
@pytest.mark.parametrize("max_iter", [250, 400])
def test_the_reported_divergence_is_the_true_one(method, dims, max_iter):
    X, labels = blobs(210)
    model = TSNE(dims, perplexity=12, method=method, max_iter=max_iter).fit(X)
    assert_close(
        model.kl_divergence_,
        divergence(affinities(X, 12, method == "exact"), model.embedding_),
        2e-5,
    )
    assert label_agreement(model.embedding_, labels) > 0.97
    assert (
        label_agreement(
            np.r_[model.embedding_, model.transform(blobs(30, seed=1)[0])],
            np.r_[labels, labels[:30]],
        )
        > 0.95
    )


@pytest.fixture(scope="module")
def digits():
    X, labels = load_digits(return_X_y=True)
    return X + np.random.default_rng(0).normal(scale=1e-3, size=X.shape), labels


@pytest.mark.parametrize("learning_rate", ["auto", 100])
def test_the_map_is_as_good_as_scikit_learns(learning_rate, digits):
    X = digits[0][:500]
    P = affinities(X, 30)
    ours = TSNE(learning_rate=learning_rate).fit_transform(X)
    theirs = manifold.TSNE(learning_rate=learning_rate, random_state=0).fit_transform(X)
    assert divergence(P, ours) < 1.03 * divergence(P, theirs)


def test_a_learning_rate_means_what_it_does_in_scikit_learn(rng):
    # Steps this small keep the two paths together.
    X, start = rng.normal(size=(40, 4)), rng.normal(size=(40, 2))
    options = {
        "learning_rate": 1e-3,
        "init": start,
        "max_iter": 300,
        "perplexity": 8,
        "method": "exact",
    }
    ours, theirs = TSNE(**options).fit_transform(X), manifold.TSNE(**options).fit_transform(X)
    assert_close(ours - start, theirs - start, 0.02)


def test_held_out_digits_land_among_their_class(digits):
    X, labels = digits
    held = np.arange(len(X)) % 4 == 0
    model = TSNE().fit(X[~held])
    placed = model.transform(X[held])
    voter = KNeighborsClassifier(1).fit(model.embedding_, labels[~held])
    assert (
        voter.score(placed, labels[held]) > label_agreement(model.embedding_, labels[~held]) - 0.03
    )
    assert np.array_equal(model.transform(X[held][::-7]), placed[::-7])
    assert np.array_equal(model.transform(sp.csr_array(X[~held][5:9])), model.embedding_[5:9])


def test_precomputed_distances_dense_and_sparse():
    X = blobs(90)[0]
    D = cdist(X, X)
    graph = sp.csr_array(D * (np.sort(D)[:, [16]] >= D))
    options = {"perplexity": 5, "init": "random", "random_state": 0, "max_iter": 300}
    expected = TSNE(**options).fit_transform(X)
    for given in (D, graph):
        assert np.array_equal(TSNE(metric="precomputed", **options).fit_transform(given), expected)
    assert np.array_equal(D, cdist(X, X))


def test_the_callback_sees_the_run_and_can_stop_it():
    X, seen = blobs(90)[0], []

    def watch(iteration, kl, embedding):
        seen.append((iteration, kl, embedding))
        return iteration == 300

    model = TSNE(perplexity=10, callback=watch).fit(X)
    assert [step[0] for step in seen] == [50, 100, 150, 200, 250, 300]
    assert model.n_iter_ == 299
    assert np.array_equal(seen[-1][2], model.embedding_)
    assert_close(seen[-1][1], model.kl_divergence_, 0.05)


def test_watching_changes_nothing(capsys):
    X = blobs(90)[0]
    watched = TSNE(perplexity=10, verbose=2).fit(X)
    assert f"{watched.kl_divergence_:f}" in capsys.readouterr().out
    assert np.array_equal(watched.embedding_, TSNE(perplexity=10).fit_transform(X))


def test_late_exaggeration_tightens_clusters():
    X, labels = blobs(300)
    spreads = [TSNE(exaggeration=e).fit_transform(X)[labels == 0].std(0).mean() for e in (1, 4)]
    assert spreads[1] < spreads[0] / 2


def test_heavier_tails_split_finer_clusters(rng):
    """Each of five clusters has two halves, which the usual kernel leaves side by side."""
    labels = np.arange(1000) % 10
    X = rng.normal(size=(1000, 20)) + 7 * np.eye(20)[labels // 2] + 2.3 * np.eye(20)[10 + labels]
    usual, heavy = (silhouette_score(TSNE(dof=d).fit_transform(X), labels) for d in (None, 0.5))
    assert heavy > usual + 0.1


def test_one_degree_of_freedom_is_the_usual_kernel_of_the_plane():
    X = blobs(90)[0]
    assert np.array_equal(TSNE(dof=1).fit_transform(X), TSNE().fit_transform(X))


@pytest.mark.parametrize(("dof", "dims"), [(None, 2), (0.6, 2), (5, 2), (0.6, 3), (0.6, 4)])
def test_a_new_row_settles_where_its_own_divergence_is_least(dof, dims):
    X, new = blobs(300)[0], blobs(12, seed=1)[0]
    method = "exact" if dims > 3 else "barnes_hut"
    model = TSNE(dims, dof=dof, angle=0.1, method=method, max_iter=400).fit(X)
    distances = cdist(new, X)
    gaps = []
    for row, place in zip(distances, model.transform(new).astype(float), strict=True):
        nearby = np.argsort(row)[:16]
        p = conditionals(row[nearby], 5)

        def cost(y, nearby=nearby, p=p):
            q = similarities(y[None], model.embedding_, dof)[0]
            return np.log(q.sum()) - p @ np.log(q[nearby])

        gaps.append(cost(place) - minimize(cost, place).fun)
    assert np.median(gaps) < 1e-4 and max(gaps) < 0.05


@pytest.mark.parametrize("n", [4999, 5001])
def test_the_spectral_start_runs_along_a_coiled_curve(n):
    """Past 5,000 rows the eigenvectors are those of groups."""
    turn = np.linspace(0, 30, n)
    X = np.c_[np.cos(turn), np.sin(turn), turn / 40]
    start = core_fit(X, steps=0, perplexity=[10], spectral_init=True).embedding
    assert abs(spearmanr(start[:, 0], turn)[0]) > 0.99
    assert 0.1 < start[:, 0].std() / 1e-4 < 2


@pytest.mark.parametrize("method", ["barnes_hut", "exact"])
def test_the_spectral_start_needs_no_coordinates(method):
    X, labels = blobs(150)
    model = TSNE(perplexity=10, metric="precomputed", init="spectral", method=method)
    assert label_agreement(model.fit_transform(cdist(X, X)), labels) == 1


@pytest.mark.parametrize("method", ["barnes_hut", "exact"])
@pytest.mark.parametrize("kind", ["duplicates", "outlier", "tiny", "huge", "one column"])
def test_hard_data_keeps_its_clusters(kind, method):
    X, labels = blobs(240)
    changed = {
        "duplicates": X[labels],
        "outlier": np.r_[X, np.full((1, 5), 1e15)],
        "tiny": X * 1e-18,
        "huge": X * 1e18,
        "one column": X[:, [4]] + 20 * labels[:, None],
    }
    Y = TSNE(perplexity=15, method=method).fit_transform(changed[kind])
    assert label_agreement(Y[:240], labels) == 1


def test_constant_data_stays_at_one_point():
    assert not TSNE(perplexity=5).fit_transform(np.full((40, 3), 2.0)).any()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"perplexity": 30}, r"perplexity \(30\) must be less than n_samples \(30\)"),
        ({"n_components": 4}, "'n_components' should be"),
        ({"init": np.full((30, 2), np.nan)}, "init contains NaN"),
        ({"init": np.zeros((29, 2))}, "init must be 30 x 2"),
        ({"perplexity": [5, 30]}, r"perplexity \(30\) must be less than"),
        ({"perplexity": []}, "a list of such numbers"),
        ({"perplexity": [5, 0]}, "a list of such numbers"),
        ({"perplexity": [[5, 6]]}, "a list of such numbers"),
        ({"dof": 0.0099}, "dof must be between 0.01 and 100"),
        ({"dof": 101}, "dof must be between 0.01 and 100"),
        ({"metric": "precomputed"}, 'init="pca" cannot be used'),
    ],
)
def test_impossible_settings(options, cause):
    with pytest.raises(ValueError, match=cause):
        TSNE(**{"perplexity": 5} | options).fit(blobs(30)[0])
