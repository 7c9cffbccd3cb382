"""t-SNE's affinities: at one scale or several, sampled, reused and given."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from helpers import assert_close, blobs, nearest
from hypothesis import given
from hypothesis import strategies as st
from lowdim import TSNE
from lowdim.manifold import tsne_affinities
from lowdim.metrics import neighbor_recall
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tsne_reference import affinities, core_fit, divergence

X, LABELS = blobs(150)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
@pytest.mark.parametrize("perplexity", [2.5, 30, 100, [5, 40], (40, 5, 12), np.array([7])], ids=str)
def test_they_are_the_mean_of_the_scales_gaussians(perplexity, metric):
    P = tsne_affinities(X, perplexity, metric=metric)
    assert_close(P.toarray(), affinities(X, perplexity, metric=metric), 1e-6)


@given(st.integers(0, 2**32 - 1), st.integers(2, 400), st.booleans())
def test_they_are_a_symmetric_distribution_on_any_rows(seed, n, has_ties):
    rng = np.random.default_rng(seed)
    rows = rng.integers(0, 3, (n, 3)) if has_ties else rng.standard_cauchy((n, 3))
    P = tsne_affinities(
        rows, list(rng.uniform(0.5, n, rng.integers(1, 4))), neighbors="approximate"
    )
    P.check_format(full_check=True)
    assert P.has_canonical_format and (P != P.T).nnz == 0
    assert P.data.min() > 0 and not P.diagonal().any() and abs(P.sum() - 1) < 1e-6


def test_more_rows_than_one_band_of_the_sum():
    """Past 32,768 rows, the memory of the two halves is given back as they are added."""
    weights = sp.diags_array([np.arange(1.0, 70_000), 2.0], offsets=[1, -5], shape=(70_000, 70_000))
    start = np.c_[np.arange(70_000.0), np.zeros(70_000)]
    P = ((weights + weights.T) / (2 * weights.sum())).tocoo()
    gaps = np.arange(1, 70_000)
    total = 2 * ((70_000 - gaps) / (1 + gaps**2.0)).sum()
    expected = P.data @ np.log(P.data * total * (1 + (P.row - P.col) ** 2.0))
    model = core_fit(np.empty((0, 0)), 0, affinities=weights.tocsr(), init=start)
    assert_close(model.kl_divergence, expected, 1e-3)


@pytest.mark.parametrize(
    ("perplexity", "is_sampled"),
    [([5, 120], False), ([5, 121], True), ([120, 480], True), ([121, 480], False), (481, True)],
    ids=str,
)
def test_an_approximate_search_samples_wide_gaussians(perplexity, is_sampled, rng):
    rows = rng.normal(size=(int(4 * np.max(perplexity)), 3))
    exact, approximate = (
        tsne_affinities(rows, perplexity, neighbors=search) for search in ("exact", "approximate")
    )
    assert approximate.nnz < 0.8 * exact.nnz if is_sampled else (exact != approximate).nnz == 0


@pytest.mark.parametrize("perplexity", [700, [10, 400], [10, 150, 600]], ids=str)
def test_a_sample_puts_the_same_weight_at_each_distance(perplexity, rng):
    rows = rng.normal(size=(2500, 4)) * [3, 2, 1, 1]
    exact, sampled = (
        tsne_affinities(rows, perplexity, neighbors=search).tocoo()
        for search in ("exact", "approximate")
    )
    assert sampled.nnz < exact.nnz / 2

    def weight_by_distance(P):
        lengths = np.linalg.norm(rows[P.row] - rows[P.col], axis=1)
        return np.histogram(lengths, np.linspace(0, 8, 17), weights=P.data)[0].cumsum()

    assert_close(weight_by_distance(sampled), weight_by_distance(exact), 0.01)
    # No row is a hub for having been drawn.
    assert sampled.sum(1).max() < 1.5 * exact.sum(1).max()


def hierarchy(n, rng):
    """Three families of three groups of three kinds, each level further apart than the next."""
    kinds = np.arange(n) % 27
    rows = rng.normal(size=(n, 30))
    for members, spread in [(1, 1.0), (3, 1.5), (9, 2.5)]:
        rows += spread * rng.normal(size=(27 // members, 30))[kinds // members]
    return rows


def distance_order(rows, Y):
    return spearmanr(pdist(rows[:400]), pdist(Y[:400]))[0]


@pytest.mark.parametrize("neighbors", ["exact", "approximate"])
def test_several_scales_keep_the_order_of_a_hierarchys_distances(neighbors, rng):
    rows = hierarchy(1350, rng)
    options = {"init": "random", "random_state": 0, "neighbors": neighbors}
    one, several, wide = (
        TSNE(perplexity=perplexity, **options).fit_transform(rows)
        for perplexity in (15, [15, 300], 300)
    )
    assert distance_order(rows, several) > max(distance_order(rows, one) + 0.2, 0.8)
    assert neighbor_recall(rows, several) > neighbor_recall(rows, wide) + 0.05


@pytest.mark.parametrize(
    ("perplexity", "dof", "init"),
    [([10], 0.6, "pca"), ([10, 100], 1, "pca"), ([10], 1, "spectral")],
)
def test_the_map_is_as_good_as_opentsnes(perplexity, dof, init, rng):
    peer = pytest.importorskip("openTSNE")
    rows = hierarchy(540, rng)
    scales = peer.affinity.Multiscale(rows, perplexity, method="exact")
    P = tsne_affinities(rows, perplexity).toarray()
    # It lets each Gaussian reach as far as the widest one's list.
    assert np.abs(P - scales.P.toarray()).sum() < 0.05
    settings = {"dof": dof, "initialization": init, "random_state": 0}
    theirs = np.array(peer.TSNE(**settings).fit(rows, affinities=scales))
    ours = TSNE(perplexity=perplexity, dof=dof, init=init).fit_transform(rows)
    assert divergence(P, ours, dof) < 1.03 * divergence(P, theirs, dof)
    assert neighbor_recall(rows, ours) > neighbor_recall(rows, theirs) - 0.02


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("init", ["pca", "spectral"])
def test_reused_affinities_give_the_same_map(init, dtype):
    rows = blobs(2100)[0].astype(dtype)
    P = tsne_affinities(rows, [3, 9])
    assert P.dtype == dtype
    direct = TSNE(perplexity=[3, 9], init=init, max_iter=260).fit(rows)
    staged = TSNE(init=init, max_iter=260).fit(rows, affinities=P)
    assert np.array_equal(staged.embedding_, direct.embedding_)
    assert staged.transform(X).shape == (150, 2)


def neighbor_graph():
    return sp.csr_array((np.ones(1200), nearest(X, 8)[1].ravel(), np.arange(0, 1201, 8)))


@pytest.mark.parametrize(
    "form",
    [
        sp.coo_matrix,
        lambda A: A.T,
        lambda A: A.astype(bool),
        lambda A: A.toarray().astype(int).tolist(),
        lambda A: pd.DataFrame(A.toarray()),
        lambda A: 2.0**1020 * A,
        lambda A: 2.0**-900 * A,
        lambda A: A + 7 * sp.eye_array(150),
    ],
)
def test_any_form_scale_or_diagonal_of_a_graph_gives_one_map(form):
    graph = neighbor_graph()
    model = TSNE(max_iter=250)
    expected = model.fit_transform(X, affinities=graph)
    assert np.array_equal(model.fit_transform(X, affinities=form(graph)), expected)
    assert (graph != neighbor_graph()).nnz == 0


@pytest.mark.parametrize("method", ["barnes_hut", "exact"])
def test_a_graph_alone_is_enough(method):
    graph = neighbor_graph()
    model = TSNE(method=method).fit(pd.DataFrame(X, columns=list("abcde")))
    Y = model.fit_transform(None, affinities=graph)
    assert (LABELS[nearest(Y, 1)[1][:, 0]] == LABELS).all()
    assert_close(model.kl_divergence_, divergence((graph + graph.T).toarray() / 2400, Y), 1e-4)
    assert not hasattr(model, "n_features_in_") and not hasattr(model, "feature_names_in_")
    with pytest.raises(ValueError, match="fitted on affinities alone"):
        pickle.loads(pickle.dumps(model)).transform(X)


def test_rows_without_edges_and_a_hub_leave_the_rest_in_order():
    graph = sp.block_diag([neighbor_graph(), sp.csr_array((5, 5))], "lil")
    graph[150, :150] = 1
    Y = TSNE().fit_transform(None, affinities=graph)
    assert (LABELS[nearest(Y[:150], 1)[1][:, 0]] == LABELS).all()


def test_a_pipeline_passes_them_on():
    pipeline = make_pipeline(StandardScaler(), TSNE(max_iter=250))
    Y = pipeline.fit_transform(X, tsne__affinities=neighbor_graph())
    expected = TSNE(max_iter=250).fit(pipeline[0].transform(X), affinities=neighbor_graph())
    assert np.array_equal(Y, expected.embedding_)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        (np.ones((149, 149)), "affinities must be 150 x 150, not 149 x 149"),
        (np.ones((150, 3)), "affinities must be 150 x 150"),
        (-cdist(X, X), "not negative, but row"),
        (np.full((150, 150), np.nan), "must be finite"),
        (sp.eye_array(150) * np.inf, "must be finite"),
        (sp.eye_array(150), "an entry above 0 off the diagonal"),
    ],
)
def test_impossible_affinities_leave_the_model_as_it_was(weights, cause):
    model = TSNE(max_iter=250).fit(X)
    before = model.transform(X + 1)
    with pytest.raises(ValueError, match=cause):
        model.fit(X, affinities=weights)
    assert np.array_equal(model.transform(X + 1), before)
