from itertools import pairwise

import numpy as np
import pytest
from helpers import assert_close, assert_close_up_to_signs, double_centred
from lowdim import MDS, PCA, ClassicalMDS
from lowdim.manifold import smacof
from scipy.optimize import minimize
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import manifold
from sklearn.isotonic import IsotonicRegression


@pytest.mark.parametrize("n", [12, 500])
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "precomputed"])
def test_classical_scaling_is_the_top_of_the_spectrum(metric, n, rng):
    X = rng.normal(size=(n, 5))
    D = cdist(X, X, "chebyshev" if metric == "precomputed" else metric)
    given = D if metric == "precomputed" else X
    values, vectors = np.linalg.eigh(double_centred(-(D**2) / 2))
    values, vectors = values[:-11:-1], vectors[:, :-11:-1]
    values[values < 1e-9] = 0
    model = ClassicalMDS(10, metric=metric).fit(given)
    assert_close(model.eigenvalues_, values)
    assert_close_up_to_signs(model.embedding_, vectors * np.sqrt(values), 1e-9)
    assert_close(model.dissimilarity_matrix_, D)
    assert_close(model.transform(given), model.embedding_)
    assert_close(model.transform(given * (1 + 1e-12)), model.embedding_, 1e-8)


def test_euclidean_classical_scaling_needs_no_square_matrix(rng):
    X = rng.normal(size=(400_000, 3)) * [3, 2, 1]
    assert_close_up_to_signs(ClassicalMDS().fit_transform(X), PCA(2).fit_transform(X))


@pytest.mark.parametrize("dims", [1, 2, 3, 4])
@pytest.mark.parametrize("metric", [True, False])
def test_one_step_is_scikit_learns(metric, dims, rng):
    D, start = squareform(pdist(rng.normal(size=(150, 5)))), rng.normal(size=(150, dims))
    # scikit-learn's distances come from expanded norms, which limits the agreement.
    theirs = manifold.smacof(D, metric=metric, init=start, n_init=1, max_iter=1)
    assert_close(smacof(D, metric=metric, init=start, max_iter=1)[0], theirs[0], 1e-6)


@pytest.mark.parametrize("metric", [True, False])
def test_the_stress_is_no_worse_than_scikit_learns(metric, rng):
    X = rng.normal(size=(140, 6)) * [4, 3, 2, 1, 1, 1]
    D, start = squareform(pdist(X)), ClassicalMDS().fit_transform(X)

    def stress(Y):
        d = pdist(Y)
        target = pdist(X) if metric else IsotonicRegression().fit_transform(pdist(X), d)
        return ((d - target) ** 2).sum() / (target**2).sum()

    theirs = manifold.smacof(D, metric=metric, init=start, n_init=1, eps=1e-6)[0]
    assert stress(MDS(metric_mds=metric).fit_transform(X)) <= 1.001 * stress(theirs)


@pytest.mark.parametrize("metric", [True, False])
def test_the_stress_never_rises(metric, rng):
    X = rng.normal(size=(40, 6))
    options = {
        "metric_mds": metric,
        "init": "random",
        "random_state": 0,
        "normalized_stress": False,
        "eps": 0,
    }
    history = [MDS(max_iter=steps, **options).fit(X).stress_ for steps in range(1, 90)]
    assert all(later <= earlier * (1 + 1e-12) for earlier, later in pairwise(history))
    assert history[-1] < 0.8 * history[0]


@pytest.mark.parametrize("ties", ["primary", "secondary"])
def test_ordinal_stress_with_ties(ties, rng):
    # Enough pairs for several buckets.
    delta = np.ceil(2 * pdist(rng.normal(size=(330, 4))))
    model = MDS(metric="precomputed", metric_mds=False, ties=ties, max_iter=15).fit(
        squareform(delta)
    )
    d = pdist(model.embedding_)
    ranks = np.argsort(np.lexsort((d, delta))) if ties == "primary" else delta
    target = IsotonicRegression().fit_transform(ranks, d)
    assert_close(model.stress_, np.sqrt(((d - target) ** 2).sum() / (d**2).sum()))


def test_weights_reach_the_weighted_minimum(rng):
    delta = pdist(rng.normal(size=(25, 4)))
    weights = rng.random(len(delta)) / delta * (rng.random(len(delta)) > 0.1)

    def stress(y):
        return (weights * (pdist(y.reshape(-1, 2)) - delta) ** 2).sum()

    model = MDS(metric="precomputed", eps=1e-13, max_iter=5000).fit(
        squareform(delta), weights=squareform(weights)
    )
    assert_close(model.stress_, stress(model.embedding_))
    assert_close(minimize(stress, model.embedding_.ravel()).fun, model.stress_, 1e-8)


@pytest.mark.parametrize(("metric", "missing"), [(True, np.nan), (False, np.nan), (False, 0)])
def test_missing_dissimilarities_carry_no_weight(metric, missing, rng):
    X = rng.random((140, 2))
    delta = pdist(X)
    delta[rng.random(len(delta)) < 0.4] = missing
    model = MDS(metric="precomputed", metric_mds=metric, eps=1e-12)
    assert procrustes(X, model.fit_transform(squareform(delta)))[2] < 1e-5
    assert np.array_equal(model.transform(squareform(delta)), model.embedding_)


@pytest.mark.parametrize(("scale", "weight"), [(1, None), (1e138, None), (1e130, 1e40)])
def test_points_that_start_in_one_place_exert_no_force(scale, weight, rng):
    X, start = rng.normal(size=(20, 4)), rng.normal(size=(20, 2))
    start[1] = start[0]
    B = -cdist(X, X) / np.where(cdist(start, start) > 0, cdist(start, start), np.inf)
    weights = None if weight is None else np.full((20, 20), weight)
    found = MDS(max_iter=1).fit_transform(scale * X, init=scale * start, weights=weights)
    assert_close(found / scale, (B - np.diag(B.sum(1))) @ start / 20)


def test_a_point_with_no_known_dissimilarity():
    D = 1 - np.eye(4)
    D[2, :] = D[:, 2] = np.nan
    with pytest.raises(ValueError, match="row 0 to row 2"):
        MDS(metric="precomputed").fit(D)


@pytest.mark.parametrize(("metric", "power", "tolerance"), [(True, 1, 1e-12), (False, 3, 1e-4)])
def test_transform_places_new_points_of_a_plane(metric, power, tolerance, rng):
    X = rng.random((100, 2))
    D = cdist(X, X) ** power
    model = MDS(metric="precomputed", metric_mds=metric, eps=1e-12).fit(D[:80, :80])
    D[80:, :5] = np.nan
    assert procrustes(X, np.r_[model.embedding_, model.transform(D[80:, :80])])[2] < tolerance


def test_older_spellings(rng):
    D = squareform(pdist(rng.normal(size=(20, 4))))
    expected = MDS(metric="precomputed", metric_mds=False).fit_transform(D)
    assert np.array_equal(MDS(dissimilarity="precomputed", metric=False).fit_transform(D), expected)


def test_more_random_starts_never_do_worse(rng):
    X = rng.normal(size=(30, 5))
    stresses = [MDS(init="random", n_init=n, random_state=0).fit(X).stress_ for n in (1, 3, 12)]
    assert stresses == sorted(stresses, reverse=True)
    assert stresses[0] > stresses[-1]


@pytest.mark.parametrize("kind", [MDS, ClassicalMDS])
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.uint16])
def test_integer_matrices_do_not_overflow(kind, dtype):
    D = np.array([[0, 150, 200], [150, 0, 250], [200, 250, 0]], dtype)
    assert_close(pdist(kind(metric="precomputed").fit_transform(D)), [150, 200, 250])


@pytest.mark.parametrize("kind", [MDS, ClassicalMDS])
@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (7, r"symmetric.*X\[3, 190\] is 7"),
        (-1, r"Negative.*X\[3, 190\] is -1"),
        (np.inf, "inf"),
        (np.nan, "(?i)nan"),
    ],
)
def test_a_bad_entry_is_named(kind, value, cause):
    D = 1 - np.eye(200)
    D[3, 190] = value
    with pytest.raises(ValueError, match=cause):
        kind(metric="precomputed").fit(D)


@pytest.mark.parametrize(
    "options",
    [
        {"metric_mds": False},
        {"metric_mds": False, "ties": "primary"},
        {"metric_mds": False, "n_components": 1},
        {"metric_mds": True},
    ],
    ids=str,
)
@pytest.mark.parametrize("precomputed", [True, False])
def test_repeated_samples_get_one_place_from_every_start(precomputed, options, rng):
    X = rng.poisson(1.5, (25, 30))
    X = np.r_[X, X[:8], X[:2]]
    given = squareform(pdist(X, "cityblock")) if precomputed else X
    model = MDS(metric="precomputed" if precomputed else "manhattan", init="random", **options)
    for seed in range(10):
        Y = model.set_params(random_state=seed).fit_transform(given)
        assert np.array_equal(Y[25:], np.r_[Y[:8], Y[:2]])


def test_real_zeros_and_missing_ones_in_one_matrix(rng):
    X = rng.random((60, 2))
    X = np.r_[X, X[:10]]
    delta = pdist(X)
    delta[rng.random(len(delta)) < 0.15] = 0
    D = squareform(delta)
    model = MDS(metric="precomputed", metric_mds=False, eps=1e-12)
    Y = model.fit_transform(D)
    assert procrustes(X, Y)[2] < 1e-4
    assert np.abs(Y[60:] - Y[:10]).max() < 1e-3 * Y.std()
    # A new row that repeats a training row, with gaps of its own.
    assert np.array_equal(model.transform(cdist(X[[30]], X)), Y[[30]])


@pytest.mark.parametrize(("error", "twins"), [(1e-6, True), (1e-4, False)])
def test_rows_must_agree_to_rounding_to_be_twins(error, twins, rng):
    X = rng.normal(size=(20, 5))
    D = squareform(pdist(np.r_[X, X[:1]]))
    D[20, 5] = D[5, 20] = D[20, 5] * (1 + error)
    Y = MDS(metric="precomputed", metric_mds=False, init="random", max_iter=1).fit_transform(D)
    assert np.array_equal(Y[0], Y[20]) == twins


@pytest.mark.parametrize("max_iter", [1, 2000])
def test_the_ordinal_stress_is_kruskals(max_iter, rng):
    X = rng.normal(size=(30, 6))
    model = MDS(metric_mds=False, eps=1e-10, max_iter=max_iter).fit(X)
    d = pdist(model.embedding_)
    fitted = IsotonicRegression().fit_transform(pdist(X), d)
    assert_close(model.stress_, np.sqrt(((d - fitted) ** 2).sum() / (d**2).sum()))
