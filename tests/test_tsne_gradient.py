"""Each form of t-SNE's gradient against finite differences of its cost."""

import numpy as np
import pytest
import scipy.sparse as sp
from helpers import assert_close, blobs
from lowdim.manifold import tsne_affinities
from tsne_reference import affinities, core_fit, divergence, similarities

#: A first step is the gradient times the rate and this gain.
FIRST_GAIN = 0.8


def gradient_at(Y, X, exaggeration=1, **options):
    # A long step keeps the gradient's digits in float32.
    rate = 1e6
    moved = core_fit(X, 1, rate, exaggeration, n_components=Y.shape[1], init=Y, **options).embedding
    return (Y - moved) / (FIRST_GAIN * rate)


def random_map(n, dims, size):
    points = size * np.random.default_rng(dims).normal(size=(n, dims))
    return points.astype(np.float32).astype(float)


def total_similarity(Y, dof):
    parts = np.array_split(Y, 1 + len(Y) // 100)
    return sum(similarities(part, Y, dof).sum() for part in parts) - len(Y)


def finite_differences(P, Y, rows, dof=None, exaggeration=1):
    """Of log Z - exaggeration sum p log q, in which a point changes only its own pairs."""
    P, total, step = sp.csr_array(P), total_similarity(Y, dof), 1e-5
    slopes = np.zeros((len(rows), Y.shape[1]))
    for slope, i in zip(slopes, rows, strict=True):
        others, p = np.delete(Y, i, 0), np.delete(P[[i]].toarray()[0], i)
        rest = total - 2 * similarities(Y[[i]], others, dof).sum()
        for sign in (1, -1):
            q = similarities(Y[i] + sign * step * np.eye(Y.shape[1]), others, dof)
            cost = np.log(rest + 2 * q.sum(1)) - 2 * exaggeration * np.log(q) @ p
            slope += sign * cost / (2 * step)
    return slopes


def error(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def test_the_differences_are_those_of_the_whole_divergence():
    P, Y = affinities(blobs(40)[0], 5), random_map(40, 2, 3)
    nudge = np.zeros_like(Y)
    nudge[7, 1] = 1e-5
    slope = (divergence(P, Y + nudge, 0.7) - divergence(P, Y - nudge, 0.7)) / 2e-5
    assert_close(finite_differences(P, Y, [7], 0.7)[0, 1], slope, 1e-6)


#: Powers of 0.5, 1 and 1.5 have forms of their own. A tree's are rough up to 2, and the exact
#: method multiplies up to 4.
@pytest.mark.parametrize("dof", [None, 0.3, 0.5, 1.5, 2, 2.1, 4, 4.5])
@pytest.mark.parametrize(
    ("dims", "exact"), [(1, False), (2, False), (3, False), (2, True), (3, True), (5, True)]
)
def test_every_kernel_with_all_pairs_and_with_a_tree(dims, exact, dof):
    X, Y = blobs(150)[0], random_map(150, dims, 3)
    P = affinities(X, 6, exact) if dof else affinities(X, [4, 20], exact)
    options = {"perplexity": [6] if dof else [4, 20], "exact": exact, "dof": dof}
    expected = finite_differences(P, Y, range(30), dof)
    for angle, tolerance in [(0, 1e-4)] if exact else [(0, 1e-4), (0.3, 0.01)]:
        assert error(gradient_at(Y, X, angle=angle, **options)[:30], expected) < tolerance
    start = core_fit(X, 0, n_components=dims, init=Y, **options)
    assert_close(start.kl_divergence, divergence(P, Y, dof), 2e-5)


@pytest.mark.parametrize("exact", [False, True])
def test_given_affinities_with_exaggeration(exact, rng):
    weights = rng.random((90, 90)) * (rng.random((90, 90)) < 0.3) * (1 - np.eye(90))
    P, Y = (weights + weights.T) / (2 * weights.sum()), random_map(90, 2, 2)
    actual = gradient_at(Y, np.empty((0, 0)), 12, affinities=weights, exact=exact, angle=0)
    assert error(actual, finite_differences(P, Y, range(90), exaggeration=12)) < 1e-4


@pytest.mark.parametrize("n", [2048, 2049])
def test_with_and_without_light_edges(n):
    X, Y = blobs(n)[0], random_map(n, 2, 3)
    P, rows = tsne_affinities(X), range(0, n, 50)
    actual = gradient_at(Y, X, affinities=P, angle=0)[rows]
    assert error(actual, finite_differences(P, Y, rows)) < 1e-4


def repulsion_error(Y, dof=None, angle=0.5):
    """The error of the gradient, as a share of the repulsion alone."""
    X = blobs(len(Y), 3)[0]
    P, rows = tsne_affinities(X, 3), range(0, len(Y), len(Y) // 40)
    actual = gradient_at(Y, X, affinities=P, dof=dof, angle=angle)[rows]
    pushed, whole = (finite_differences(P, Y, rows, dof, factor) for factor in (0, 1))
    return np.linalg.norm(actual - whole) / np.linalg.norm(pushed)


#: The mesh has a cell per point, within its finest and coarsest spacing, and 64 across at least.
@pytest.mark.parametrize(
    ("size", "dof", "tolerance"),
    [(1e-3, None, 0.01), (0.5, None, 0.01), (2.5, None, 0.01), (12, None, 0.05), (3, 0.5, 0.01)],
)
def test_the_mesh_at_every_density(size, dof, tolerance):
    assert repulsion_error(random_map(4000, 2, size), dof) < tolerance


def test_the_mesh_with_light_tails_and_on_a_thin_map():
    assert repulsion_error(random_map(4000, 2, 2), 20) < 0.01
    assert repulsion_error(random_map(4000, 2, 8) * [1, 2.0**-10]) < 0.01


@pytest.mark.parametrize(
    ("n", "angle", "far", "on_mesh"),
    [
        (4000, 0.4, 130, True),
        (3999, 0.4, 130, False),
        (4000, 0.39, 130, False),
        (4000, 0.4, 150, False),
    ],
)
def test_where_the_mesh_gives_way_to_the_tree(n, angle, far, on_mesh):
    """Below 4,000 points, at a narrow angle, and past 20 nodes a point. Only a tree has angles."""
    X, Y = blobs(n, 3)[0], random_map(n, 2, 1)
    Y[0] = far
    narrow, wide = (gradient_at(Y, X, perplexity=[3], angle=a) for a in (angle, 0.8))
    assert np.array_equal(narrow, wide) == (on_mesh and angle >= 0.4)


@pytest.mark.parametrize("n", [12_000, 12_001])
def test_the_divergence_of_a_large_map_has_four_decimals(n):
    """Past 12,000 points, its Z no longer comes from all the pairs."""
    X, labels = blobs(n, 3)
    Y = random_map(n, 2, 1) * 4.0 ** labels[:, None] + 40 * labels[:, None]
    Y, P = Y.astype(np.float32).astype(float), tsne_affinities(X, 3).tocoo()
    spread = 1 + ((Y[P.row] - Y[P.col]) ** 2).sum(1)
    expected = P.data @ np.log(P.data * spread * total_similarity(Y, None))
    actual = core_fit(X, 0, affinities=P.tocsr(), init=Y).kl_divergence
    assert abs(actual - expected) < (1e-4 if n > 12_000 else 1e-5)
