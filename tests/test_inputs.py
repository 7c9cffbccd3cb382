"""Each kind of real-world input, across all the estimators."""

import pickle

import lowdim
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
import xarray
from helpers import ESTIMATORS, assert_close, orthogonal, sheet
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from sklearn.base import clone

pytestmark = pytest.mark.filterwarnings("ignore:.*connected components")
each_estimator = pytest.mark.parametrize("name", ESTIMATORS)


def make(name, **changes):
    return clone(ESTIMATORS[name]).set_params(**changes)


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def at_offset(X, offset):
    buffer = np.zeros(X.nbytes + 64, np.uint8)
    shifted = buffer[offset : offset + X.nbytes].view(X.dtype).reshape(X.shape)
    shifted[...] = X
    return shifted


def untidy_csr(X):
    """Descending columns, each entry stored as two halves, and 64-bit indices."""
    n, d = X.shape
    S = sp.csr_array((n, d))
    S.data = np.tile(X[:, ::-1] / 2, 2).ravel()
    S.indices = np.tile(np.arange(d, dtype=np.int64)[::-1], 2 * n)
    S.indptr = np.arange(n + 1, dtype=np.int64) * 2 * d
    return S


SAME_BITS = {
    "list": np.ndarray.tolist,
    "int8": lambda X: X.astype(np.int8),
    "uint32": lambda X: X.astype(np.uint32),
    "int64": lambda X: X.astype(np.int64),
    "uint8": lambda X: X.astype(np.uint8),
    "float16": lambda X: X.astype(np.float16),
    "object": lambda X: X.astype(object),
    "big endian": lambda X: X.astype(">f8"),
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(np.repeat(X, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": read_only,
    "offset": lambda X: at_offset(X, 8),
    "unaligned": lambda X: at_offset(X, 3),
    "pandas": pd.DataFrame,
    "nullable pandas": lambda X: pd.DataFrame(X).astype("Int64"),
    "polars": pl.DataFrame,
    "nothing masked": np.ma.masked_invalid,
    "xarray": xarray.DataArray,
}
SPARSE = {
    "csr": sp.csr_matrix,
    "csc": sp.csc_array,
    "coo": sp.coo_array,
    "lil": sp.lil_array,
    "untidy": untidy_csr,
}


@pytest.fixture(scope="module")
def counts():
    rng = np.random.default_rng(0)
    return (rng.integers(0, 12, (140, 11)) * (rng.random((140, 11)) < 0.6)).astype(float)


@each_estimator
def test_dense_forms_give_the_same_bits(name, counts, tmp_path):
    model = make(name)
    expected, placed = model.fit_transform(counts), model.transform(counts[:9] + 1)
    np.save(tmp_path / "X.npy", counts)
    assert np.array_equal(
        make(name).fit_transform(np.load(tmp_path / "X.npy", mmap_mode="r")), expected
    )
    for label, form in SAME_BITS.items():
        assert np.array_equal(model.fit_transform(form(counts)), expected), label
        assert np.array_equal(model.transform(form(counts[:9] + 1)), placed), label
    assert np.array_equal(
        make(name).fit_transform(counts > 3), make(name).fit_transform(1.0 * (counts > 3))
    )


@each_estimator
@pytest.mark.parametrize("form", SPARSE)
def test_sparse_forms_give_the_same_result_and_stay_unchanged(name, form, counts):
    given = SPARSE[form](counts)
    before = pickle.dumps(given.data)
    dense, sparse = make(name), make(name)
    assert_close(sparse.fit_transform(given), dense.fit_transform(counts), 1e-8)
    assert_close(
        sparse.transform(SPARSE[form](2 * counts[:9])), dense.transform(2 * counts[:9]), 1e-7
    )
    assert pickle.dumps(given.data) == before


@each_estimator
def test_float32_is_answered_in_float32_and_loses_no_more(name, counts):
    Y = make(name).fit_transform((counts + 1e6).astype(np.float32))
    assert Y.dtype == np.float32
    assert_close(Y, make(name).fit_transform(counts + 1e6), 1e-6)


def shape_of(Y):
    return pdist(Y / np.abs(Y).max())


@pytest.mark.parametrize(
    "name", [name for name in ESTIMATORS if name not in ("tsne", "umap", "landmark_isomap")]
)
@given(
    seed=st.integers(0, 99),
    scale=st.sampled_from([1e-100, 1e-18, 1, 1e18, 1e100]),
    shift=st.sampled_from([0, 1e6]),
)
def test_translation_rotation_scale_and_row_order(name, seed, scale, shift):
    rng = np.random.default_rng(seed)
    X, order = sheet(80, seed)[0], rng.permutation(80)
    rotation = np.eye(3)[::-1] if name == "classical_mds" else orthogonal(3, rng)
    changes = {"gamma": 0.05 / scale**2} if name == "kernel_pca" else {}
    if name == "truncated_svd":
        shift = 0
    moved = make(name, **changes).fit_transform((X[order] @ rotation + shift) * scale)
    assert_close(shape_of(moved), shape_of(make(name).fit_transform(X)[order]), 1e-5)


@pytest.mark.parametrize("name", ["tsne", "umap"])
@given(seed=st.integers(0, 99), power=st.integers(-300, 300), shift=st.sampled_from([0, 2**20]))
def test_descents_are_unmoved_by_exact_translations_and_scalings(name, seed, power, shift):
    # Their paths are chaotic, so only changes that round nothing can be compared.
    X = np.round(sheet(60, seed)[0] * 2**20) / 2**20
    model = make(name, init="random", random_state=0)
    assert np.array_equal(model.fit_transform((X + shift) * 2.0**power), model.fit_transform(X))


@each_estimator
@pytest.mark.parametrize("scale", [1e-25, 1e25])
def test_float32_at_extreme_scales(name, scale):
    X = np.pad(sheet(90)[0], [(0, 0), (0, 1200)]) * scale
    model = make(name)
    assert_close(
        model.fit_transform(X.astype(np.float32)),
        make(name).fit_transform(X.astype(np.float32).astype(float)),
        1e-5,
    )
    assert np.isfinite(model.transform(X[:3].astype(np.float32))).all()


@each_estimator
@pytest.mark.parametrize(
    "kind", ["constant", "zeros", "two values", "constant column", "duplicates"]
)
def test_degenerate_data_gives_finite_answers(name, kind):
    X = {
        "constant": np.full((200, 3), 0.3),
        "zeros": np.zeros((200, 12)),
        "two values": np.eye(3)[np.arange(200) % 2],
        "constant column": np.c_[np.arange(200.0), np.ones(200)],
        "duplicates": np.repeat(sheet(50)[0], 4, axis=0),
    }[kind]
    model = make(name)
    Y = model.fit_transform(X)
    assert Y.shape == (200, 2)
    assert np.isfinite(Y).all()
    assert np.isfinite(model.transform(X[:5] + 0.1)).all()


@each_estimator
def test_one_column_keeps_its_order(name):
    x = np.linspace(0, 1, 60) ** 1.2
    y = make(name, n_components=1).fit_transform(x[:, None])[:, 0]
    assert abs(np.corrcoef(x, y)[0, 1]) > 0.95


@each_estimator
def test_one_row_is_placed_at_zero_or_refused(name):
    model = make(name, n_components=1)
    if name in ("isomap", "landmark_isomap", "lle", "tsne", "spectral", "diffusion"):
        with pytest.raises(ValueError, match="n_samples"):
            model.fit([[1.0, 2]])
    elif name == "truncated_svd":
        assert_close(model.fit_transform([[3.0, 4]]), [[5]])
    else:
        assert model.fit_transform([[1.0, 2]]).tolist() == [[0]]


BAD = {
    "NaN in row 17, column 1": lambda X: np.where(X[17, 1] == X, np.nan, X),
    "infinity in row 0, column 0": lambda X: np.where(X[0, 0] == X, -np.inf, X),
    "NaN in row 5, column 2": lambda X: sp.csr_array(np.where(X[5, 2] == X, np.nan, X)),
    "row 3, column 2 .a missing or masked": lambda X: np.ma.masked_equal(X, X[3, 2]),
    "row 4, column 2 .a missing or masked": lambda X: list(np.ma.masked_equal(X, X[4, 2])),
    "too large": lambda X: X * 1e200,
    "0 sample": lambda X: X[:0],
    "0 feature": lambda X: X[:, :0],
    "2D array": lambda X: X[:, 0],
    "Complex": lambda X: X * 1j,
    "could not convert": lambda X: [["a", "b", "c"]] * 40,
}


@each_estimator
@pytest.mark.parametrize("cause", BAD)
def test_bad_input_is_named_and_leaves_the_model_as_it_was(name, cause):
    X = sheet(40)[0]
    model = make(name).fit(X)
    before = pickle.dumps(model)
    for call in (model.fit, model.transform):
        with pytest.raises(ValueError, match=cause):
            call(BAD[cause](X))
    assert pickle.dumps(model) == before


@each_estimator
def test_a_failed_fit_keeps_the_feature_names(name):
    X = pd.DataFrame(sheet(40)[0], columns=list("xyz"))
    model = make(name).fit(X)
    with pytest.raises(ValueError, match="too small"):
        model.fit(sheet(40)[1] * 1e-200)
    assert (list(model.feature_names_in_), model.n_features_in_) == (list("xyz"), 3)
    assert not hasattr(model.fit(sheet(40)[1]), "feature_names_in_")


@each_estimator
def test_every_parameter_is_checked(name):
    # UMAP accepts, and never reads, those that only tune umap-learn's own code.
    for parameter in lowdim.UMAP._rules if name == "umap" else ESTIMATORS[name].get_params():
        for value in (object(), "nonsense", np.nan):
            with pytest.raises(ValueError, match=f"'{parameter}' parameter"):
                make(name, **{parameter: value}).fit(np.eye(20))


def test_other_array_arguments_are_checked():
    X, bad = sheet(20)[0], np.full((20, 2), np.inf)
    for call in (
        lambda: lowdim.MDS().fit(X, init=bad),
        lambda: lowdim.MDS().fit(X, weights=np.full((20, 20), np.inf)),
        lambda: lowdim.PCA(2).fit(X).inverse_transform(bad),
        lambda: lowdim.KernelPCA(2, fit_inverse_transform=True).fit(X).inverse_transform(bad),
        lambda: lowdim.manifold.trustworthiness(X, bad),
        lambda: lowdim.neighbors.knn(X[:, :2], 1, queries=bad),
        lambda: lowdim.linalg.svd(bad),
    ):
        with pytest.raises(ValueError, match="infinity"):
            call()


def test_sparse_indices_outside_the_shape():
    X = sp.csr_array(np.eye(5))
    X.indices[4] = 9
    with pytest.raises(ValueError, match="outside its shape"):
        lowdim.PCA(2).fit(X)


@each_estimator
def test_the_returned_coordinates_are_the_callers_own(name):
    X = sheet(50)[0]
    model = make(name)
    Y = model.fit_transform(X)
    expected = model.transform(X + 0.01)
    Y *= 0
    assert np.array_equal(model.transform(X + 0.01), expected)
