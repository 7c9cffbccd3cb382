"""Distances and metrics as people have them, in every method that takes any."""

from collections import Counter

import lowdim
import numpy as np
import pytest
import scipy.sparse as sp
from helpers import assert_close, blobs, nearest, sheet
from lowdim.metrics import continuity, neighbor_recall, stress, trustworthiness
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.base import clone
from sklearn.metrics.pairwise import nan_euclidean_distances

pytestmark = pytest.mark.filterwarnings("ignore:.*connected components")

SEEDED = {"perplexity": 6, "init": "random", "random_state": 0, "max_iter": 250}
MODELS = {
    "classical": lowdim.ClassicalMDS(),
    "metric": lowdim.MDS(max_iter=10),
    "ordinal": lowdim.MDS(metric_mds=False, max_iter=10),
    "isomap": lowdim.Isomap(),
    "radius isomap": lowdim.Isomap(n_neighbors=None, radius=3),
    "tsne": lowdim.TSNE(**SEEDED),
    "umap": lowdim.UMAP(n_epochs=50),
    "exact tsne": lowdim.TSNE(method="exact", **SEEDED),
}
each_model = pytest.mark.parametrize("name", MODELS)

# Two tiles wide, and in three pieces for Isomap to join.
X, LABELS = blobs(150)
D = cdist(X, X)


def make(name, metric="precomputed"):
    return clone((MODELS | {"lle": lowdim.LLE(n_neighbors=10)})[name]).set_params(metric=metric)


def with_diagonal(value):
    return np.where(np.eye(len(D)), value, D)


UNTIDY = {
    **{f"diagonal of {value}": with_diagonal(value) for value in (np.nan, np.inf, -1, 1e300)},
    "lower triangle": np.tril(D),
    "upper triangle": np.triu(D),
    "NaN above": np.where(np.tri(len(D), k=-1), D, np.nan),
    "masked below": np.ma.array(D + 99 * np.tri(len(D)), mask=np.tri(len(D))),
}


@each_model
@pytest.mark.parametrize("form", UNTIDY)
def test_untidy_matrices_give_the_bits_of_the_clean_one(form, name):
    clean, untidy = make(name), make(name)
    assert np.array_equal(untidy.fit_transform(UNTIDY[form]), clean.fit_transform(D))
    assert np.array_equal(untidy.transform(UNTIDY[form]), clean.transform(D))


@pytest.mark.parametrize("form", UNTIDY)
def test_untidy_matrices_in_the_building_blocks(form):
    given, options = UNTIDY[form], {"metric": "precomputed"}
    assert np.array_equal(lowdim.neighbors.knn(given, 4, **options)[1], nearest(X, 4)[1])
    assert np.array_equal(lowdim.ClassicalMDS(**options).fit(given).dissimilarity_matrix_, D)
    for score in (trustworthiness, continuity, neighbor_recall, stress):
        assert score(given, X[:, :2], **options) == score(D, X[:, :2], **options)


@each_model
@pytest.mark.parametrize("rounding", [2e-16, 2e-7])
def test_rounding_below_zero_is_zero(rounding, name):
    twice = cdist(np.r_[X, X[:9]], np.r_[X, X[:9]])
    rounded = np.where(twice == 0, -rounding, twice)
    clean, model = make(name), make(name)
    assert np.array_equal(model.fit_transform(rounded), clean.fit_transform(twice))
    assert_close(model.transform(rounded[:5]), clean.transform(twice[:5]), 1e-4)


@each_model
@pytest.mark.parametrize(("value", "cause"), [(-0.01, "Negative"), (np.inf, "infinity")])
def test_a_really_bad_distance_is_named_even_beside_a_huge_one(value, cause, name):
    bad = D.copy()
    bad[0, 9] = bad[9, 0] = 1e12
    bad[3, 140] = bad[140, 3] = value
    with pytest.raises(ValueError, match=rf"{cause}.*(3|140), (column )?(140|3)"):
        make(name).fit(bad)


@pytest.mark.parametrize("kind", [lowdim.ClassicalMDS, lowdim.MDS])
def test_asymmetry_passes_at_float32s_rounding_and_no_further(kind):
    rows = np.r_[X, X[:9] + 1e-5].astype(np.float32)
    squares = (rows**2).sum(1)
    rounded = np.sqrt(np.maximum((-2 * rows @ rows.T + squares[:, None]) + squares, 0))
    assert (rounded != rounded.T).any()
    model = kind(metric="precomputed")
    assert_close(
        pdist(model.fit_transform(rounded.tolist())), pdist(kind().fit_transform(rows)), 1e-3
    )
    with pytest.raises(ValueError, match="symmetric"):
        model.fit(D * (1 + 1e-3 * np.tri(len(D))))


def test_one_triangle_of_a_kernel_and_the_diagonal_of_a_graph():
    model = lowdim.KernelPCA(2, kernel="precomputed")
    assert np.array_equal(model.fit_transform(np.triu(np.exp(-D))), model.fit_transform(np.exp(-D)))
    paths = lowdim.graph.shortest_paths
    assert np.array_equal(paths(with_diagonal(np.nan)), paths(D))


def test_weights_may_be_untidy_too():
    with np.errstate(divide="ignore"):
        weights = 1 / D
    model = lowdim.MDS(max_iter=5)
    expected = model.fit_transform(X, weights=squareform(1 / pdist(X)))
    assert np.array_equal(model.fit_transform(X, weights=np.tril(weights)), expected)


def graph_of(k, itself=False):
    distances, indices = nearest(X, k)
    if itself:
        distances, indices = (
            np.c_[np.full(len(X), np.nan), distances],
            np.c_[range(len(X)), indices],
        )
    starts = np.arange(len(X) + 1) * indices.shape[1]
    return sp.csr_array((distances.ravel(), indices.ravel(), starts), D.shape)


@pytest.mark.parametrize(("k", "itself"), [(18, False), (17, True)])
def test_three_times_the_perplexity_is_enough_neighbors(k, itself):
    model = make("tsne").fit(graph_of(k, itself))
    assert (LABELS[nearest(model.embedding_, 1)[1][:, 0]] == LABELS).all()
    assert np.isfinite(model.transform(graph_of(15)[:9])).all()
    with pytest.raises(ValueError, match="neighbors per samples are required"):
        model.fit(graph_of(k - 1, itself))


@pytest.mark.parametrize("name", ["isomap", "tsne"])
def test_one_triangle_of_a_sparse_matrix(name):
    rows = sheet(80)[0]
    whole = sp.csr_array(cdist(rows, rows))
    assert np.array_equal(make(name).fit_transform(sp.triu(whole)), make(name).fit_transform(whole))


@pytest.mark.parametrize("name", [*MODELS, "lle"])
@pytest.mark.parametrize("metric", ["braycurtis", lambda a, b: abs(a - b).sum() / (a + b).sum()])
def test_an_empty_site_is_not_judged_by_its_distance_to_itself(metric, name, rng):
    counts = rng.poisson(2.0, (60, 25)).astype(float)
    counts[7] = 0
    model = make(name, metric)
    Y = model.fit_transform(counts)
    if name == "classical":
        assert_close(Y, make(name).fit_transform(squareform(pdist(counts, "braycurtis"))))
    with np.errstate(invalid="ignore"):
        assert np.isfinite(model.transform(counts[5:9])).all()


def test_a_function_may_round_below_zero_but_no_further():
    def off_by(error):
        return lambda a, b: np.linalg.norm(a - b) - error

    rows = np.r_[X[:20], X[:5]]
    assert lowdim.pairwise.distance_matrix(rows, metric=off_by(1e-7))[0, 20] == 0
    with pytest.raises(ValueError, match="should be positive"):
        lowdim.pairwise.distance_matrix(rows, metric=off_by(1e-5))


def counting(calls):
    def measure(a, b):
        calls[frozenset((a[0], b[0]))] += 1
        return abs(a - b).sum()

    return measure


@pytest.mark.parametrize("name", [*MODELS, "lle", "knn", "trustworthiness", "stress"])
def test_a_function_is_called_once_per_pair(name):
    calls, rows = Counter(), blobs(270)[0]
    if name in MODELS or name == "lle":
        found = make(name, counting(calls)).fit_transform(rows)
        if name not in ("tsne", "exact tsne", "umap"):
            assert_close(found, make(name, "manhattan").fit_transform(rows), 1e-6)
    elif name == "knn":
        found = lowdim.neighbors.knn(rows, 7, metric=counting(calls))[1]
        assert np.array_equal(found, nearest(rows, 7, "cityblock")[1])
    else:
        score = getattr(lowdim.metrics, name)
        found = score(rows, rows[:, :2], metric=counting(calls))
        assert_close(found, score(rows, rows[:, :2], metric="manhattan"))
    assert (len(calls), set(calls.values())) == (270 * 269 // 2, {1})
    assert all(len(pair) == 2 for pair in calls)


def test_a_kernel_function_is_called_once_per_pair_and_row():
    calls = Counter()
    assert_close(lowdim.pairwise.kernel_matrix(X, kernel=counting(calls)), cdist(X, X, "cityblock"))
    assert (len(calls), set(calls.values())) == (150 * 151 // 2, {1})


@pytest.mark.parametrize("n", [5792, 5793])
def test_a_foreign_metric_on_both_sides_of_the_size_that_is_stored(n):
    rows = sheet(n)[0]
    unit = {"metric": "seuclidean", "metric_params": {"V": np.ones(3)}}
    model = lowdim.Isomap(n_neighbors=8, n_landmarks=20)
    assert_close(
        clone(model).set_params(**unit).fit_transform(rows), model.fit_transform(rows), 1e-5
    )


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("name", [*MODELS, "lle"])
def test_nan_euclidean_takes_missing_values(name, masked, rng):
    rows, flat = sheet(200)
    rows = rows @ rng.normal(size=(3, 30))
    gaps = rng.random(rows.shape) < 0.03
    holed = np.where(gaps, np.nan, rows)
    given = np.ma.array(np.where(gaps, -9999, rows), mask=gaps) if masked else holed
    model = make(name, "nan_euclidean")
    if "tsne" in name:
        model.set_params(init="pca", max_iter=500)
    Y = model.fit_transform(given)
    assert trustworthiness(flat, Y) > 0.85
    assert trustworthiness(flat, model.transform(given + 1e-3)) > 0.85
    if name == "classical":
        assert_close(Y, make(name).fit_transform(nan_euclidean_distances(holed)), 1e-6)
    with pytest.raises(ValueError, match="infinity"):
        model.fit(np.where(gaps, np.inf, rows))


def test_masked_dissimilarities_and_edges_are_missing():
    mask = squareform(np.arange(len(pdist(X))) % 7 == 0)
    masked, model = np.ma.array(D, mask=mask), make("metric")
    assert np.array_equal(model.fit_transform(masked), model.fit_transform(masked.filled(np.nan)))
    paths = lowdim.graph.shortest_paths
    assert np.array_equal(paths(masked), paths(masked.filled(np.inf)))


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_default_scales_leave_out_what_never_varies(metric):
    padded = np.c_[X, np.full(len(X), 3.0)]
    keywords = (
        {"V": X.var(0, ddof=1)} if metric == "seuclidean" else {"VI": np.linalg.inv(np.cov(X.T))}
    )
    assert_close(
        lowdim.pairwise.distance_matrix(padded, metric=metric), cdist(X, X, metric, **keywords)
    )
