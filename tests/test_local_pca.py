import ase.build
import numpy as np
import pytest
from helpers import assert_close, assert_close_up_to_signs, nearest, orthogonal
from lowdim import LocalPCA, lattice_period
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist


def grid(*counts):
    return np.indices(counts).reshape(len(counts), -1).T.astype(float)


def bulk(element, repeats):
    return ase.build.bulk(element, cubic=True).repeat(repeats).positions


@pytest.mark.parametrize("columns", [1, 2, 3, 5, 20])
@pytest.mark.parametrize("by_count", [True, False])
def test_each_point_gets_the_pca_of_its_neighborhood(by_count, columns, rng):
    X = rng.normal(size=(200, columns)) + 1e6
    radius = np.median(nearest(X, 12)[0][:, -1])
    model = (LocalPCA(n_neighbors=12) if by_count else LocalPCA(radius)).fit(X)
    kept = min(columns, 16)
    assert model.components_.shape == (200, kept, columns)
    for i, distances in enumerate(cdist(X, X)):
        group = X[np.argsort(distances)[:13] if by_count else distances <= radius] - X[i]
        if len(group) < 3:
            assert model.dimension_[i] == 0
            continue
        _, s, Vt = np.linalg.svd(group - group.mean(0))
        assert_close(
            model.explained_variance_[i], np.r_[s, np.zeros(kept)][:kept] ** 2 / (len(group) - 1)
        )
        assert_close_up_to_signs(model.components_[i, :1].T, Vt[:1].T, 1e-8)
        assert_close(model.components_[i] @ model.components_[i].T, np.eye(kept))
        assert model.dimension_[i] == np.argmax(-np.diff(np.r_[s, 0])) + 1


@pytest.mark.parametrize("crystal", ["Cu", "Fe", "C", "Si"])
@pytest.mark.parametrize("rotated", [False, True])
@pytest.mark.parametrize("noise", [0.03, 0.1])
def test_a_warm_mix_of_chains_sheets_and_bulk(noise, rotated, crystal, rng):
    parts = [
        (1, grid(60, 1, 1) * 1.3),
        (2, ase.build.graphene(size=(20, 20, 1)).positions),
        (2, ase.build.nanotube(8, 8, length=16).positions),
        (3, bulk(crystal, 6)),
    ]
    placed = [
        (X - X.mean(0)) @ (orthogonal(3, rng) if rotated else np.eye(3)) + 70 * i
        for i, (_, X) in enumerate(parts)
    ]
    X = np.vstack(placed)
    found = LocalPCA().fit_predict(X + noise * rng.normal(size=X.shape))
    for (dimension, ideal), own in zip(
        parts, np.split(found, np.cumsum([len(p) for p in placed])), strict=False
    ):
        crowding = KDTree(ideal).query_ball_point(ideal, 4.5, return_length=True)
        assert (own[crowding >= 0.95 * crowding.max()] == dimension).mean() >= 0.95


def test_layers_of_graphite_are_sheets_with_their_normal(rng):
    layer = ase.build.graphene(size=(8, 8, 1))
    X = np.vstack([layer.positions + np.array([0, 0, 3.35 * i]) for i in range(4)])
    model = LocalPCA(cell=layer.cell[:]).fit(X + 0.03 * rng.normal(size=X.shape))
    assert (model.dimension_ == 2).all()
    assert model.components_[:, 2, 2].min() > 0.99


def on_metal(sheet, metal, repeats, gap):
    """The sheet on a slab that is strained to its cell, and which atoms are the sheet's."""
    lattice = np.linalg.norm(sheet.cell[0]) / repeats * np.sqrt(2)
    slab = ase.build.fcc111(metal, (repeats, repeats, 5), a=lattice)
    lift = slab.positions[:, 2].max() + gap - sheet.positions[:, 2].min()
    X = np.r_[slab.positions, sheet.positions + np.array([0, 0, lift])]
    return X, sheet.cell[:], np.arange(len(X)) >= len(slab)


def stacked(sheet, count=1, gap=0):
    step = np.array([0, 0, np.ptp(sheet.positions[:, 2]) + gap])
    X = np.vstack([sheet.positions + i * step for i in range(count)])
    return X, sheet.cell[:], np.ones(len(X), bool)


WIDE = {"size": (10, 10, 1)}
LAYERED = {
    "graphene on nickel": on_metal(ase.build.graphene(**WIDE), "Ni", 10, 3.3),
    "graphene bound to nickel": on_metal(ase.build.graphene(**WIDE), "Ni", 10, 2.1),
    "boron nitride on copper": on_metal(ase.build.graphene("BN", 2.5, **WIDE), "Cu", 10, 3),
    "silicene on silver": on_metal(ase.build.graphene("Si2", 3.87, 0.44, (8, 8, 1)), "Ag", 11, 3.1),
    "MoS2 on gold": on_metal(ase.build.mx2(**WIDE), "Au", 11, 3.2),
    "MoS2": stacked(ase.build.mx2(**WIDE)),
    "one cell of MoS2": stacked(ase.build.mx2()),
    "three layers of MoS2": stacked(ase.build.mx2(**WIDE), 3, 3.3),
    "WSe2": stacked(ase.build.mx2("WSe2", a=3.32, thickness=3.36, **WIDE)),
    "1T TiS2": stacked(ase.build.mx2("TiS2", "1T", 3.41, 2.85, **WIDE)),
    "three planes of copper": stacked(ase.build.fcc111("Cu", (10, 10, 3))),
}


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("name", LAYERED)
def test_layers_are_sheets_and_their_substrates_solid(name, noise, rng):
    X, cell, is_sheet = LAYERED[name]
    turn = orthogonal(3, rng)
    model = LocalPCA(cell=cell * [[1], [1], [0]] @ turn)
    found = model.fit_predict((X + noise * rng.normal(size=X.shape)) @ turn)
    assert (found == np.where(is_sheet, 2, 3)).mean() > 0.99
    assert np.abs(model.components_[is_sheet, 2] @ turn[2]).min() > 0.9


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("crystal", ["Zn", "Cd", "Bi", "Hg", "In", "four planes"])
def test_anisotropic_metals_and_thicker_slabs_are_solid(crystal, noise, rng):
    slab = crystal == "four planes"
    atoms = ase.build.fcc111("Cu", (10, 10, 4)) if slab else ase.build.bulk(crystal).repeat(6)
    X = atoms.positions + noise * rng.normal(size=atoms.positions.shape)
    assert (LocalPCA(cell=atoms.cell[:] * atoms.pbc[:, None]).fit_predict(X) == 3).mean() > 0.99


@pytest.mark.parametrize(
    ("axes", "dimension"), [((1, 1, 1.3), 3), ((1, 1.5, 1.5), 3), ((1, 1, 1.7), 2), ((1, 2, 2), 1)]
)
@pytest.mark.parametrize("copies", [1, 14])
def test_a_lattice_falls_apart_only_at_wide_gaps(copies, axes, dimension):
    X = np.repeat(grid(24, 8, 6) * axes, copies, axis=0)
    assert (LocalPCA().fit_predict(X) == dimension).mean() > 0.9


@pytest.mark.parametrize(("atoms", "own_body"), [(19, False), (20, True)])
def test_a_small_group_joins_the_body_beside_it(atoms, own_body):
    row = grid(atoms, 1, 1) + np.array([2, 5, 1.4])
    found = LocalPCA().fit_predict(np.r_[row, grid(24, 12, 1) * 1.1])
    assert (found[:atoms] == 1).all() == own_body


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_clouds_without_a_period(dimension, rng):
    flat = rng.random((4000, dimension))
    X = flat @ orthogonal(3, rng)[:dimension]
    assert np.isnan(lattice_period(X)).all()
    inside = (np.abs(flat - 0.5) < 0.35).all(1)
    assert (LocalPCA().fit_predict(X)[inside] == dimension).mean() > 0.9


@pytest.mark.parametrize("counts", [(5, 6, 4), (12, 10, 9), (300, 7, 6)])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_lattice_period(noise, counts, rng):
    X = grid(*counts) * [2, 2.5, 3.1] + 1000
    np.testing.assert_allclose(
        lattice_period(X + noise * rng.normal(size=X.shape)), [2, 2.5, 3.1], rtol=0.02
    )


def test_lattice_period_of_crystals_sheets_and_strays():
    np.testing.assert_allclose(
        lattice_period(np.r_[bulk("Cu", 6), [[1e9] * 3]]), [3.61 / 2] * 3, rtol=0.01
    )
    sheet = ase.build.graphene(a=2.46, size=(20, 20, 1)).positions
    np.testing.assert_allclose(lattice_period(sheet), [1.23, 1.23 * np.sqrt(3), np.nan], rtol=0.01)


@pytest.mark.parametrize(
    "options", [{"radius": 1.2}, {"radius": 7.0}, {"n_neighbors": 9}, {"n_neighbors": 70}]
)
@pytest.mark.parametrize("periodic", [(1, 1, 1), (1, 0, 1)])
def test_a_triclinic_cell_equals_tiling_by_hand(periodic, options, rng):
    cell = np.array([[4, 0, 0], [1.7, 3, 0], [-1, 1.2, 3.5]])
    X, periodic = rng.random((40, 3)) @ cell, np.array(periodic)
    shifts = np.unique((grid(9, 9, 9) - 4) * periodic, axis=0)
    shifts = shifts[np.argsort(np.abs(shifts).sum(1), kind="stable")]
    expected = LocalPCA(**options).fit((X + (shifts @ cell)[:, None]).reshape(-1, 3))
    unwrapped = X + rng.integers(-3, 4, (40, 3)) * periodic @ cell
    model = LocalPCA(cell=cell * periodic[:, None], **options).fit(unwrapped)
    assert_close(model.explained_variance_, expected.explained_variance_[:40])


def test_a_box_of_lengths_and_a_cell_of_one_atom():
    assert LocalPCA(cell=[2, 2, 2]).fit_predict([[0.3, 0.1, 0.2]]).tolist() == [3]
    assert LocalPCA(cell=[2, 30, 0]).fit_predict([[0.3, 0.1, 0.2]]).tolist() == [1]


def test_lonely_and_coincident_points_have_dimension_zero():
    X = np.r_[grid(9, 1, 1), [[50, 0, 0], [90, 0, 0], [90, 1, 0]], np.full((5, 3), 200)]
    assert LocalPCA(radius=2).fit_predict(X).tolist() == [1] * 9 + [0] * 8
    assert not LocalPCA().fit_predict(np.ones((30, 3))).any()
    assert (LocalPCA().fit_predict(np.repeat(grid(40, 1, 1), 5, axis=0)) == 1).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cell": [1, 1]}, "cell has 2 features"),
        ({"cell": [1, np.nan, 1]}, "cell contains NaN"),
        ({"cell": np.ones((3, 3))}, "independent"),
        ({"n_neighbors": 8}, "n_neighbors < n_samples"),
        ({"radius": -1}, "'radius' parameter"),
    ],
)
def test_impossible_settings(options, cause):
    with pytest.raises(ValueError, match=cause):
        LocalPCA(**options).fit(grid(2, 2, 2))
