import numpy as np
import pytest
import scipy.sparse as sp
from helpers import assert_close, assert_close_up_to_signs, assert_orthonormal, nearest, sheet
from lowdim import LLE
from lowdim.manifold import locally_linear_embedding
from lowdim.metrics import neighbor_recall
from scipy.linalg import subspace_angles
from scipy.sparse.csgraph import connected_components
from sklearn import manifold

METHODS = ["standard", "modified", "hessian", "ltsa"]


def degrees_from_flat(Y, flat):
    return np.degrees(subspace_angles(Y - Y.mean(0), flat - flat.mean(0)).max())


@pytest.mark.parametrize("columns", [3, 20])
@pytest.mark.parametrize("solver", ["auto", "arpack", "chebyshev", "dense"])
@pytest.mark.parametrize("method", METHODS)
def test_matches_scikit_learn(method, solver, columns, rng):
    X = np.pad(sheet(320)[0], [(0, 0), (0, columns - 3)]) + 0.02 * rng.normal(size=(320, columns))
    X, new = X[:300], X[300:]
    ours = LLE(n_neighbors=12, method=method, eigen_solver=solver, tol=1e-10).fit(X)
    theirs = manifold.LocallyLinearEmbedding(
        n_neighbors=12, method=method, eigen_solver="dense"
    ).fit(X)
    assert_close_up_to_signs(ours.embedding_, theirs.embedding_, 1e-5)
    assert_close(ours.reconstruction_error_, theirs.reconstruction_error_, 1e-6)
    assert_close_up_to_signs(ours.transform(new), theirs.transform(new), 1e-5)
    assert (ours.embedding_.max(0) > -ours.embedding_.min(0)).all()


@pytest.mark.parametrize("solver", ["auto", "arpack", "chebyshev"])
def test_many_components_of_high_dimensional_data(solver, rng):
    # The factor fills in here, so its blocks are wide and tall.
    X = rng.normal(size=(900, 15))
    Y, error = locally_linear_embedding(X, n_neighbors=10, n_components=11, eigen_solver=solver)
    expected = manifold.locally_linear_embedding(
        X, n_neighbors=10, n_components=11, eigen_solver="dense"
    )
    assert_close(error, expected[1], 1e-7)
    assert_close_up_to_signs(Y, expected[0], 1e-4)
    assert_orthonormal(Y)


#: Past 12 components the filter takes wide passes. On 181 rows it then forms its whole matrix,
#: whose last columns fill no pass.
@pytest.mark.parametrize(("n", "k"), [(400, 12), (400, 13), (181, 13)])
def test_the_filter_at_each_width(n, k, rng):
    X = rng.normal(size=(n, 15))
    options = {"n_neighbors": 10, "n_components": k}
    Y, error = locally_linear_embedding(X, eigen_solver="chebyshev", **options)
    expected = manifold.locally_linear_embedding(X, eigen_solver="dense", **options)
    assert_close(error, expected[1], 1e-7)
    assert_close_up_to_signs(Y, expected[0], 1e-4)


@pytest.mark.parametrize("method", METHODS[1:])
def test_recovers_flat_coordinates(method):
    X, flat = sheet(4000)
    assert degrees_from_flat(LLE(n_neighbors=12, method=method).fit_transform(X), flat) < 0.5
    plane = np.c_[flat, np.zeros(4000)]
    assert degrees_from_flat(LLE(n_neighbors=12, method=method).fit_transform(plane), flat) < 0.5


def test_a_large_sheet_with_wide_neighborhoods():
    X, flat = sheet(40_000)
    assert degrees_from_flat(LLE(n_neighbors=30, method="ltsa").fit_transform(X), flat) < 0.1


def test_a_point_that_is_nobodys_neighbor_does_not_take_an_axis():
    flat = np.r_[sheet(300)[1], [[4, 1]]]
    assert 300 not in nearest(flat, 10)[1]
    assert degrees_from_flat(LLE(n_neighbors=10, method="ltsa").fit_transform(flat), flat) < 1e-3


def test_islands_keep_their_own_structure_and_stay_apart():
    parts = [sheet(n, seed=n)[0] for n in (150, 200, 90)]
    with pytest.warns(UserWarning, match="3 connected components"):
        Y = LLE(n_neighbors=10).fit_transform(np.vstack([X + 40 * i for i, X in enumerate(parts)]))
    for X, placed in zip(parts, np.split(Y, [150, 350]), strict=True):
        assert degrees_from_flat(placed, LLE(n_neighbors=10).fit_transform(X)) < 0.01
    labels = np.repeat(range(3), [150, 200, 90])
    assert np.array_equal(labels[nearest(Y, 1)[1][:, 0]], labels)


@pytest.mark.filterwarnings("ignore:The neighbors graph has")
@pytest.mark.parametrize("reg", [0, 1e-3])
@pytest.mark.parametrize("copies", [2, 7, 300])
@pytest.mark.parametrize("method", METHODS)
def test_duplicates_give_finite_unit_columns(method, copies, reg):
    X = np.repeat(sheet(300 // copies)[0], copies, axis=0)
    model = LLE(n_neighbors=6, method=method, reg=reg).fit(X)
    assert_close(np.linalg.norm(model.embedding_, axis=0), [1, 1])
    assert np.isfinite(model.transform(X)).all()


def reference(X, neighborhoods):
    A = np.eye(len(X))
    for i, near in enumerate(neighborhoods):
        G = (X[near] - X[i]) @ (X[near] - X[i]).T
        w = np.linalg.solve(G + 1e-3 * np.trace(G) * np.eye(len(G)), np.ones(len(G)))
        A[i, near] -= w / w.sum()
    return np.linalg.svd(A)[2][-2:-4:-1].T


def adjacency_and_closed_groups(X, k):
    near = nearest(X, k)[1]
    edges = np.zeros((len(X), len(X)), bool)
    np.put_along_axis(edges, near, True, axis=1)
    count, labels = connected_components(edges, connection="strong")
    return edges, count - len(set(labels[(labels[near] != labels[:, None]).any(1)]))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("k", "several"), [(5, True), (6, False)])
def test_neighborhoods_become_symmetric_only_for_several_closed_groups(k, several, seed):
    X, flat = sheet(1000, seed)
    edges, closed = adjacency_and_closed_groups(X, k)
    assert (closed > 1) == several
    expected = reference(X, map(np.flatnonzero, edges | edges.T if several else edges))
    Y = LLE(n_neighbors=k, tol=1e-12).fit_transform(X)
    assert degrees_from_flat(Y, expected) < 0.1
    assert neighbor_recall(flat, Y) > 0.55


def test_closed_groups_in_one_island_leave_the_others_alone():
    parts = [sheet(1000)[0], sheet(60, seed=0)[0]]
    assert [adjacency_and_closed_groups(X, 5)[1] for X in parts] == [2, 1]
    with pytest.warns(UserWarning, match="2 connected components"):
        Y = LLE().fit_transform(np.r_[parts[0], parts[1] + 40])
    assert degrees_from_flat(Y[1000:], reference(parts[1], nearest(parts[1], 5)[1])) < 0.1


@pytest.mark.parametrize(("method", "dims"), [("standard", 2), ("modified", 4)])
def test_masses_of_duplicates_are_opened_at_a_bounded_cost(method, dims, rng):
    X = rng.random((600, 6))
    X = np.r_[X, np.repeat(X[:3], 5000, axis=0)]
    assert LLE(n_components=dims, method=method).fit(X).reconstruction_error_ > 1e-12


def test_the_metric_chooses_the_neighbors():
    X = sheet(150)[0]
    expected = reference(X, nearest(X, 8, "cityblock")[1])
    assert_close_up_to_signs(
        LLE(n_neighbors=8, metric="manhattan").fit_transform(X), expected, 1e-5
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "hessian"}, "n_neighbors >= 6"),
        ({"method": "ltsa", "n_neighbors": 3}, "n_neighbors >= 4"),
        ({"n_components": 4}, "output dimension"),
        ({"n_neighbors": 30}, "n_neighbors < n_samples"),
        ({"metric": "precomputed"}, "coordinates"),
    ],
)
def test_impossible_settings(options, cause):
    with pytest.raises(ValueError, match=cause):
        LLE(**options).fit(sheet(30)[0])


@pytest.mark.parametrize("method", ["standard", "ltsa"])
def test_empty_sparse_columns_change_nothing(method, rng):
    X = np.maximum(sheet(330)[0] @ rng.normal(size=(3, 30)), 0)
    i, j = X.nonzero()
    wide = sp.csr_array((X[i, j], (i, 3000 * j)), (330, 100_000))
    dense, sparse = (LLE(n_neighbors=12, method=method).fit(rows[:300]) for rows in (X, wide))
    assert_close(sparse.embedding_, dense.embedding_, 1e-6)
    for new in (wide[300:], wide[300:].toarray()):
        assert_close(sparse.transform(new), dense.transform(X[300:]), 1e-6)
