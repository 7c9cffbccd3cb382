import lowdim
import numpy as np
import pytest
import scipy.sparse as sp
import sklearn.manifold
from helpers import assert_close, assert_close_up_to_signs, blobs, sheet
from hypothesis import given
from hypothesis import strategies as st
from lowdim import SpectralEmbedding, spectral_embedding
from scipy.linalg import eigh, subspace_angles
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import kneighbors_graph


def modes(W, normalized=True):
    """All the eigenvalues and vectors of the Laplacian, by LAPACK."""
    W = W.toarray() if sp.issparse(W) else W.copy()
    np.fill_diagonal(W, 0)
    D = np.diag(W.sum(1))
    return eigh(D - W, D if normalized else None)


def path(n):
    return sp.diags([np.ones(n - 1)] * 2, [-1, 1], format="csr")


def phases_of(work):
    with lowdim.profile() as seconds:
        result = work()
    return result, set(seconds)


@pytest.mark.parametrize(
    "params", [{}, {"n_neighbors": 9}, {"affinity": "rbf"}, {"affinity": "rbf", "gamma": 80}]
)
@pytest.mark.parametrize("n", [100, 700])
def test_agrees_with_scikit_learn(n, params):
    X = sheet(n)[0]
    ours = SpectralEmbedding(3, **params).fit(X)
    theirs = sklearn.manifold.SpectralEmbedding(3, random_state=0, **params).fit(X)
    assert_close(ours.embedding_, theirs.embedding_, 1e-6)
    assert abs(ours.affinity_matrix_ - theirs.affinity_matrix_).max() < 1e-12
    assert_close(ours.eigenvalues_, 1 - modes(theirs.affinity_matrix_)[0][1:4], 1e-9)
    for name in ("n_neighbors_", "gamma_"):
        assert getattr(ours, name, None) == getattr(theirs, name, None)


@given(
    seed=st.integers(0, 99),
    n=st.sampled_from([6, 30, 128, 129, 300]),
    density=st.sampled_from([0.03, 0.1, 0.2, 1]),
    form=st.sampled_from([sp.csr_array, lambda W: W.toarray()]),
    normalized=st.booleans(),
    drop_first=st.booleans(),
    scale=st.sampled_from([1e-100, 1, 1e100]),
)
def test_any_connected_graph(seed, n, density, form, normalized, drop_first, scale):
    W = sp.random(n, n, density, random_state=seed)
    W = W + W.T + path(n)
    options = {"norm_laplacian": normalized, "drop_first": drop_first}
    Y = spectral_embedding(form(scale * W), n_components=2, **options)
    expected = modes(W, normalized)[1][:, drop_first:][:, :2]
    assert_close_up_to_signs(Y * (np.sqrt(scale) if normalized else 1), expected, 1e-7)


@pytest.mark.parametrize(("n", "is_factorised"), [(200, False), (3000, True)])
def test_a_compact_graph_is_filtered_and_a_long_one_factorised(n, is_factorised):
    steps = np.arange(1, 6)
    ring = sum(sp.eye(n, k=k) for k in np.r_[steps, n - steps])
    Y, phases = phases_of(lambda: spectral_embedding(ring + ring.T, n_components=2))
    assert ("factorisation" in phases) == is_factorised
    # The two modes share one eigenvalue.
    angles = 2 * np.pi * np.arange(n) / n
    assert subspace_angles(Y, np.c_[np.cos(angles), np.sin(angles)]).max() < 1e-7


def test_clusters_that_are_barely_joined(rng):
    X = rng.normal(size=(900, 10)) + 30 * np.eye(10)[np.arange(900) % 6]
    W = kneighbors_graph(X, 8) + sp.diags([np.geomspace(1e-3, 1e-6, 899)], [1]) / 100
    W = W + W.T
    assert subspace_angles(spectral_embedding(W, n_components=2), modes(W)[1][:, 1:3]).max() < 1e-5


@pytest.mark.parametrize("params", [{"n_neighbors": 10}, {"affinity": "rbf", "gamma": 5}])
def test_each_piece_gets_its_own_map_and_new_rows_find_theirs(params):
    parts = [sheet(n, seed)[0] + 9 * seed for seed, n in enumerate((200, 300, 150))]
    model = SpectralEmbedding(**params)
    with pytest.warns(UserWarning, match="not fully connected.* 3 connected components"):
        maps = np.split(model.fit_transform(np.vstack(parts)), [200, 500])
    for part, Y in zip(parts, maps, strict=True):
        alone = pdist(SpectralEmbedding(**params).fit_transform(part))
        assert_close(pdist(Y) / pdist(Y).max(), alone / alone.max(), 1e-6)
        assert abs(model.transform(part + 1e-6) - Y).max() < 0.1 * np.ptp(Y, axis=0).max()
    gaps = [cdist(a, b).min() for a, b in zip(maps, maps[1:] + maps[:1], strict=True)]
    assert min(gaps) > 0.1 * np.ptp(maps[0], axis=0).max()


def test_without_drop_first_the_pieces_come_first_as_clustering_needs():
    W = sp.block_diag([path(7), path(20), sp.csr_array((1, 1)), path(11)])
    Y = spectral_embedding(W, n_components=6, drop_first=False, norm_laplacian=False)
    values, vectors = modes(W, normalized=False)
    assert values[3] < 1e-12 < values[4]
    assert subspace_angles(Y[:, :4], vectors[:, :4]).max() < 1e-7
    assert_close_up_to_signs(Y[:, 4:], vectors[:, 4:6])


@pytest.mark.parametrize("distance", [3, 6, 15])
def test_an_outlier_under_a_gaussian_stays_beside_its_neighbours(distance):
    X = np.r_[sheet(300)[0], [[1 + distance, 0, 1]]]
    model = SpectralEmbedding(affinity="rbf", gamma=1).fit(X)
    weights = rbf_kernel(X[-1:], X[:-1], gamma=1)[0]
    mean = weights @ model.embedding_[:-1] / weights.sum()
    assert_close(model.embedding_[-1], mean / model.eigenvalues_, 1e-7)


@pytest.mark.parametrize("params", [{"n_neighbors": 15}, {}, {"affinity": "rbf", "gamma": 9}])
def test_new_rows_land_where_a_fit_would_put_them(params):
    X = sheet(800)[0]
    model = SpectralEmbedding(**params).fit(X[:-8])
    whole = SpectralEmbedding(**params).fit_transform(X)
    assert_close_up_to_signs(np.r_[model.embedding_, model.transform(X[-8:])], whole, 0.1)
    assert np.array_equal(model.transform(X[:50]), model.embedding_[:50])
    assert np.isfinite(model.transform(X[:2] + 1e6)).all()


def test_the_forms_of_affinity_agree():
    X, new = sheet(150)[0], sheet(9, seed=1)[0]
    for direct, affinity, measure in (
        ({"affinity": "rbf", "gamma": 3}, "precomputed", lambda A: rbf_kernel(A, X, gamma=3)),
        ({}, "precomputed_nearest_neighbors", lambda A: cdist(A, X)),
    ):
        model = SpectralEmbedding(**direct).fit(X)
        given = SpectralEmbedding(affinity=affinity).fit(measure(X))
        assert_close(given.embedding_, model.embedding_, 1e-8)
        assert_close(given.transform(measure(new)), model.transform(new), 1e-8)
    function = SpectralEmbedding(affinity=rbf_kernel).fit(X)
    assert_close(function.embedding_, SpectralEmbedding(affinity="rbf").fit_transform(X), 1e-8)
    with pytest.raises(ValueError, match="cannot place new"):
        function.transform(new)


def test_a_metric_and_a_stored_graph():
    X = sheet(300)[0]
    graph = lowdim.KNeighborsTransformer(n_neighbors=11, metric="manhattan").fit_transform(X)
    given = SpectralEmbedding(affinity="precomputed_nearest_neighbors").fit(graph)
    assert given.n_neighbors_ == 12
    direct = SpectralEmbedding(n_neighbors=12, metric="manhattan").fit_transform(X)
    assert np.array_equal(given.embedding_, direct)


@pytest.mark.filterwarnings("ignore:.*connected components")
@pytest.mark.parametrize(("n", "count"), [(9, 2), (29, 2), (30, 3)])
def test_the_default_neighbourhood_has_an_edge(n, count):
    assert SpectralEmbedding().fit(blobs(n)[0]).n_neighbors_ == count


@pytest.mark.parametrize("form", [np.array, sp.csr_array])
def test_given_affinities_are_checked(form):
    W = rbf_kernel(sheet(30)[0])
    with pytest.warns(UserWarning, match="not symmetric"):
        half = spectral_embedding(form(np.triu(W)), n_components=2)
    assert_close(half, spectral_embedding(W / 2, n_components=2), 1e-9)
    W[3, 5] = W[5, 3] = -1e-7
    model = SpectralEmbedding(affinity="precomputed").fit(form(W))
    with pytest.raises(ValueError, match="row 0 has no affinity"):
        model.transform(form(np.zeros((1, 30))))
    W[3, 5] = W[5, 3] = -1e-3
    for bad, cause in ((W, "Negative values.*row 3"), (W[:9], "square"), (W * np.nan, "NaN")):
        with pytest.raises(ValueError, match=cause):
            spectral_embedding(form(bad))


def test_impossible_sizes_are_refused():
    X = sheet(20)[0]
    for params, cause in (
        ({"n_components": 20}, "between 1 and n_samples - 1"),
        ({"n_neighbors": 1}, "counts itself"),
        ({"n_neighbors": 21}, "n_neighbors <= n_samples"),
        ({"affinity": lambda X: np.ones((3, 3))}, "order 20"),
    ):
        with pytest.raises(ValueError, match=cause):
            SpectralEmbedding(**params).fit(X)
    for params in ({}, {"affinity": "rbf"}):
        with pytest.raises(MemoryError):
            SpectralEmbedding(**params).fit(np.arange(2e6)[:, None])
