import numpy as np
import pytest
from helpers import assert_close, assert_close_up_to_signs, assert_orthonormal, nearest, sheet
from lowdim import LLE
from lowdim.manifold import locally_linear_embedding
from scipy.linalg import subspace_angles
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


def test_the_metric_chooses_the_neighbors():
    X = sheet(150)[0]
    A = np.eye(150)
    for i, near in enumerate(nearest(X, 8, "cityblock")[1]):
        G = (X[near] - X[i]) @ (X[near] - X[i]).T
        w = np.linalg.solve(G + 1e-3 * np.trace(G) * np.eye(8), np.ones(8))
        A[i, near] -= w / w.sum()
    expected = np.linalg.svd(A)[2][-2:-4:-1].T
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
