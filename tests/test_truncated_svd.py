import pickle

import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
import sklearn.decomposition
from helpers import assert_close, assert_close_up_to_signs, assert_orthonormal, with_singular_values
from hypothesis import given
from hypothesis import strategies as st
from lowdim import TruncatedSVD

ATTRIBUTES = ("components_", "singular_values_", "explained_variance_", "explained_variance_ratio_")


def counts(rows, cols, rng):
    return rng.poisson(rng.gamma(0.4, 1, (rows, 4)) @ rng.gamma(0.2, 0.5, (4, cols))).astype(float)


@given(
    st.integers(1, 60),
    st.integers(1, 60),
    st.sampled_from([np.array, sp.csr_array]),
    st.sampled_from(["auto", "arpack"]),
)
def test_any_shape_agrees_with_numpy(rows, cols, form, algorithm):
    X = np.random.default_rng(rows).normal(size=(rows, cols)) + 1
    u, s, _ = np.linalg.svd(X, full_matrices=False)
    for k in (1, (cols + 1) // 2, cols):
        model = TruncatedSVD(k, algorithm=algorithm)
        Y = model.fit_transform(form(X))
        assert_close(model.singular_values_, s[:k])
        assert_close_up_to_signs(Y, (u * s)[:, :k], 1e-9)
        assert_orthonormal(model.components_.T)
    assert_close(model.inverse_transform(Y), X)


@pytest.mark.parametrize("shape", [(900, 300), (300, 2500)])
@pytest.mark.parametrize("form", [np.array, sp.csr_matrix])
def test_the_default_is_scikit_learns_exact_solver(shape, form, rng):
    X = form(counts(*shape, rng))
    ours = TruncatedSVD(20).fit(X)
    theirs = sklearn.decomposition.TruncatedSVD(20, algorithm="arpack", random_state=0).fit(X)
    for name in ATTRIBUTES:
        assert_close(getattr(ours, name), getattr(theirs, name), 1e-8)


@pytest.mark.parametrize("last", [1e-1, 1e-2, 2e-3, 5e-4, 1e-6])
def test_wide_rows_keep_orthogonal_components_as_the_values_fall(last, rng):
    values = np.geomspace(1, last, 30)
    model = TruncatedSVD(30).fit(with_singular_values(values, 40, 500, rng))
    assert_orthonormal(model.components_.T, 1e-12)
    assert_close(model.singular_values_ / values, np.ones(30), 1e-8)


@pytest.mark.parametrize("form", [np.array, sp.csr_array, lambda X: da.from_array(X, (70, -1))])
def test_a_large_mean_costs_the_small_components_nothing(form, rng):
    X = rng.normal(size=(200, 6)) * np.arange(1, 7) + 1e7
    model = TruncatedSVD(5).fit(form(X))
    assert_close(model.singular_values_ / np.linalg.svd(X)[1][:5], np.ones(5), 1e-7)
    variances = ((X - X.mean(0)) @ model.components_.T).var(0)
    assert_close(model.explained_variance_, variances, 1e-8)
    assert_close(model.explained_variance_ratio_, variances / X.var(0).sum(), 1e-8)


def test_a_constant_column_counts_and_a_missing_rank_is_zero():
    model = TruncatedSVD(3).fit(np.c_[np.full(9, 2.0), np.zeros((9, 2))])
    assert model.singular_values_.tolist() == [6, 0, 0]
    assert not model.explained_variance_ratio_.any()
    assert_orthonormal(model.components_.T)


def test_randomized_is_seeded_and_gains_from_iterations(rng):
    X = sp.csr_array(counts(300, 400, rng))
    exact = TruncatedSVD(10).fit(X).singular_values_
    rough, again, fine = (
        TruncatedSVD(10, algorithm="randomized", n_iter=n, random_state=0).fit(X).singular_values_
        for n in (0, 0, 30)
    )
    assert np.array_equal(rough, again)
    assert abs(rough / exact - 1).max() > 1e-2 > 1e-5 > abs(fine / exact - 1).max()


@pytest.mark.parametrize(("cols", "algorithm"), [(40, "auto"), (40, "arpack"), (4200, "auto")])
@pytest.mark.parametrize("form", [np.array, sp.csr_matrix])
def test_on_dask(cols, algorithm, form, rng):
    X = counts(120, cols, rng)
    blocks = da.from_array(X, ((50, 0, 70), -1)).map_blocks(form, meta=form(X[:0]))
    ours, expected = TruncatedSVD(3, algorithm=algorithm), TruncatedSVD(3)
    assert_close(ours.fit_transform(blocks).compute(), expected.fit_transform(X), 1e-8)
    for name in ATTRIBUTES:
        assert_close(getattr(ours, name), getattr(expected, name), 1e-8)


def test_to_sklearn_and_edited_components(rng):
    X = sp.csr_array(counts(60, 30, rng))
    model = TruncatedSVD(4).fit(X)
    twin = model.to_sklearn()
    assert type(twin) is sklearn.decomposition.TruncatedSVD and b"lowdim" not in pickle.dumps(twin)
    assert_close(twin.transform(X), model.transform(X))
    assert_close(twin.fit(X).singular_values_, model.singular_values_)
    model.components_ = 2 * model.components_[:2]
    assert_close(model.transform(X), X @ model.components_.T)


def test_equal_rows_too_small_to_square_are_refused():
    assert_close(TruncatedSVD(1).fit(np.full((4, 4), 1e-139)).singular_values_, [4e-139])
    with pytest.raises(ValueError, match="too small"):
        TruncatedSVD(1).fit(np.full((4, 4), 1e-141))


def test_more_components_than_columns_are_refused():
    with pytest.raises(ValueError, match=r"n_components\(4\) must be <= n_features\(3\)"):
        TruncatedSVD(4).fit(np.ones((9, 3)))
