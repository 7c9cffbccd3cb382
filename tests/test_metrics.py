import numpy as np
import pytest
from helpers import assert_close, nearest
from lowdim import metrics
from scipy.spatial.distance import cdist, pdist
from sklearn import manifold

X = np.random.default_rng(0).normal(size=(300, 6))
Y = X[:, :2] + 0.1 * X[:, 2:4]


@pytest.fixture(params=["euclidean", "cosine", "precomputed"])
def given(request):
    """The data as it is passed, the metric, and the metric that it stands for."""
    metric = request.param
    return (cdist(X, X), metric, "euclidean") if metric == "precomputed" else (X, metric, metric)


def test_rank_scores_equal_scikit_learns(given):
    data, metric, _ = given
    ours = metrics.trustworthiness(data, Y, n_neighbors=9, metric=metric)
    assert_close(ours, manifold.trustworthiness(data, Y, n_neighbors=9, metric=metric), 1e-14)
    assert_close(metrics.continuity(X, Y), manifold.trustworthiness(Y, X), 1e-14)


@pytest.mark.parametrize("kind", ["smooth", "ties", "far clusters", "outlier"])
def test_ranks_from_float_bounds_are_exact(kind, rng):
    wide = rng.normal(size=(700, 70))
    data = {
        "smooth": wide,
        "ties": 1.0 * (wide > 2),
        "far clusters": wide + 1e5 * (np.arange(700) % 3)[:, None],
        "outlier": np.r_[wide[1:], np.full((1, 70), 2.0**100)],
    }[kind]
    expected = metrics.trustworthiness(cdist(data, data), wide[:, :2], metric="precomputed")
    assert metrics.trustworthiness(data, wide[:, :2]) == expected


def test_neighbor_recall(given):
    data, metric, meaning = given
    shared = [
        len(set(a) & set(b))
        for a, b in zip(nearest(X, 10, meaning)[1], nearest(Y, 10)[1], strict=True)
    ]
    assert_close(metrics.neighbor_recall(data, Y, metric=metric), np.mean(shared) / 10)


def test_distance_scores(given):
    data, metric, meaning = given
    delta, d = pdist(X, meaning), pdist(Y)
    assert_close(
        metrics.stress(data, Y, metric=metric), np.linalg.norm(d - delta) / np.linalg.norm(delta)
    )
    best = d * (d @ delta) / (d @ d)
    assert_close(
        metrics.stress(data, 7 * Y, metric=metric, rescale=True),
        np.linalg.norm(best - delta) / np.linalg.norm(delta),
    )
    assert_close(
        metrics.residual_variance(data, Y, metric=metric), 1 - np.corrcoef(delta, d)[0, 1] ** 2
    )


@pytest.mark.parametrize("scale", [1e-100, 1, 1e100])
def test_a_perfect_embedding_with_ties(scale):
    grid = np.indices((9, 9)).reshape(2, -1).T * 2.0 ** round(np.log2(scale))
    assert metrics.trustworthiness(grid, grid) == metrics.continuity(grid, grid) == 1
    assert metrics.neighbor_recall(grid, grid) == 1
    assert metrics.stress(grid, grid) == 0
    assert metrics.residual_variance(grid, 2 * grid) < 1e-14


def test_scores_that_do_not_exist():
    with pytest.raises(ValueError, match="should be less than"):
        metrics.trustworthiness(X, Y, n_neighbors=150)
    with pytest.raises(ValueError, match="has 5 rows"):
        metrics.stress(X, Y[:5])
    with pytest.raises(ValueError, match="different rows"):
        metrics.stress(0 * X, Y)
    with pytest.raises(ValueError, match="all equal"):
        metrics.residual_variance(np.eye(300), Y)
