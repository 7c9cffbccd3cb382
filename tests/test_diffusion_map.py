import numpy as np
import pytest
from helpers import assert_close, assert_close_up_to_signs, sheet
from lowdim import DiffusionMap
from scipy.linalg import subspace_angles
from scipy.spatial.distance import cdist, pdist


def uneven_circle(n, rng=None):
    """Angles that lie seven times as densely on one side as on the other."""
    even = 2 * np.pi * (rng.random(n) if rng else np.arange(n) / n)
    angles = even + 0.75 * np.sin(even)
    return np.c_[np.cos(angles), np.sin(angles)], angles


def degrees_from_harmonic(Y, angles, order):
    harmonic = np.c_[np.cos(order * angles), np.sin(order * angles)]
    return np.degrees(subspace_angles(Y - Y.mean(0), harmonic - harmonic.mean(0)).max())


@pytest.mark.parametrize(
    ("params", "random", "tolerance"),
    [
        ({}, False, 0.01),
        ({"n_neighbors": 100}, True, 0.1),
        ({"bandwidth": 0.04, "n_neighbors": 300}, False, 0.01),
    ],
)
def test_an_unevenly_sampled_circle_has_the_circles_spectrum(params, random, tolerance, rng):
    X, angles = uneven_circle(2000, rng if random else None)
    model = DiffusionMap(6, **params).fit(X)
    rates = -np.log(model.eigenvalues_)
    assert_close(rates / rates[:2].mean() / [1, 1, 4, 4, 9, 9], np.ones(6), tolerance)
    for order in (1, 2, 3):
        pair = model.embedding_[:, 2 * order - 2 : 2 * order]
        assert degrees_from_harmonic(pair, angles, order) < 100 * tolerance
    biased = DiffusionMap(alpha=0, **params).fit(X)
    assert degrees_from_harmonic(biased.embedding_, angles, 1) > 20


def test_alpha_means_the_same_with_either_bandwidth():
    X = uneven_circle(2000)[0]
    adaptive = DiffusionMap(alpha=0.5, t=0).fit_transform(X)
    fixed = DiffusionMap(alpha=0.5, t=0, bandwidth=0.04, n_neighbors=300).fit_transform(X)
    assert_close_up_to_signs(adaptive, fixed, 0.02)


def test_an_unevenly_sampled_rectangle(rng):
    flat = rng.random((6000, 2))
    flat[:, 0] = 1.5 * (8 ** flat[:, 0] - 1) / 7
    model = DiffusionMap().fit(flat)
    rates = -np.log(model.eigenvalues_)
    assert_close(rates[1] / rates[0], 1.5**2, 0.1)
    for column, wave in zip(model.embedding_.T, np.cos(np.pi * flat / [1.5, 1]).T, strict=True):
        assert abs(np.corrcoef(column, wave)[0, 1]) > 0.99


@pytest.mark.parametrize("alpha", [0, 0.5, 1])
@pytest.mark.parametrize("t", [1, 3])
def test_with_all_pairs_its_distances_are_the_diffusion_distances(alpha, t):
    X = sheet(40)[0]
    K = np.exp(-cdist(X, X, "sqeuclidean") / 0.7**2)
    K /= np.outer(K.sum(1), K.sum(1)) ** alpha
    walk = np.linalg.matrix_power(K / K.sum(1, keepdims=True), t)
    model = DiffusionMap(39, n_neighbors=99, alpha=alpha, t=t, bandwidth=0.7)
    assert_close(pdist(model.fit_transform(X)), pdist(walk / np.sqrt(K.sum(1) / K.sum())), 1e-9)
    assert_close(model.transform(X + 1e-13)[:, :9], model.embedding_[:, :9], 1e-5)


def test_new_rows_land_on_the_circle(rng):
    X = uneven_circle(1000)[0]
    model = DiffusionMap().fit(X)
    new = uneven_circle(50, rng)[0]
    linear = np.linalg.lstsq(X, model.embedding_, rcond=None)[0]
    assert_close(model.transform(new), new @ linear, 0.02)


@pytest.mark.parametrize("trouble", ["outliers", "copies", "tight clump"])
def test_a_few_odd_rows_do_not_take_over_the_map(trouble, rng):
    X, flat = sheet(1500)
    odd = {
        "outliers": 30 * rng.normal(size=(5, 3)),
        "copies": np.repeat(X[:1], 100, axis=0),
        "tight clump": X[0] + 1e-7 * rng.normal(size=(100, 3)),
    }[trouble]
    Y = DiffusionMap().fit_transform(np.r_[X, odd])
    assert abs(np.corrcoef(Y[:1500, 0], np.cos(np.pi * flat[:, 0] / 3))[0, 1]) > 0.95
    assert abs(Y).max() < 3


def test_in_many_dimensions_the_modes_stay_broad(rng):
    along = rng.random(3000)
    X = rng.normal(size=(3000, 20)) * rng.lognormal(0, 0.3, (3000, 1))
    X[:, 0] += 30 * along
    Y = DiffusionMap().fit_transform(X)
    assert abs(np.corrcoef(Y[:, 0], along)[0, 1]) > 0.95
    assert abs(Y).max() < 5


def test_pieces_and_precomputed_distances():
    X = np.r_[sheet(100)[0], sheet(80, 1)[0] + 9]
    with pytest.warns(UserWarning, match="2 connected components"):
        Y, given = (
            DiffusionMap(metric=metric).fit_transform(rows)
            for metric, rows in (("euclidean", X), ("precomputed", cdist(X, X)))
        )
    assert_close(given, Y, 1e-8)
    assert Y[:100, 0].max() < Y[100:, 0].min()
