import sys

import numpy as np
import pytest
import scipy.sparse as sp
from helpers import assert_close, run_python, with_singular_values
from hypothesis import given
from hypothesis import strategies as st
from lowdim import PCA, IncrementalPCA
from sklearn import decomposition

ATTRIBUTES = [
    "components_",
    "explained_variance_",
    "explained_variance_ratio_",
    "singular_values_",
    "mean_",
    "noise_variance_",
]


def in_batches(model, batches):
    for batch in batches:
        model.partial_fit(batch)
    return model


@given(
    st.integers(0, 999),
    st.sampled_from([6, 150]),
    st.integers(1, 30),
    st.sampled_from([np.asarray, sp.csr_array]),
)
def test_any_batches_in_any_order_give_batch_pca(seed, columns, cuts, form):
    rng = np.random.default_rng(seed)
    X = (
        rng.normal(size=(400, columns)) * (0.2 + rng.random(columns))
        + np.linspace(1e4, 1e4 + 5, 400)[:, None]
    )
    X[:, 2] = 7
    batches = np.split(X, np.sort(rng.choice(np.arange(1, 400), cuts, replace=False)))
    ours = in_batches(IncrementalPCA(4), [form(batches[i]) for i in rng.permutation(cuts + 1)])
    theirs = decomposition.PCA(4, svd_solver="full").fit(X)
    for name in ATTRIBUTES:
        assert_close(getattr(ours, name), getattr(theirs, name), 1e-8)
    assert_close(ours.var_, X.var(0))
    assert_close(ours.transform(X), theirs.transform(X), 1e-8)
    assert (ours.n_samples_seen_, ours.is_exact_) == (400, True)


def test_the_components_follow_each_batch(rng):
    X, model = rng.normal(size=(40, 5)), IncrementalPCA(2).partial_fit(np.zeros((1, 5)))
    for end in (20, 40):
        model.partial_fit(X[end - 20 : end])
        assert_close(model.components_, PCA(2).fit(np.r_[np.zeros((1, 5)), X[:end]]).components_)
    with pytest.raises(ValueError, match="NaN"):
        model.partial_fit(X * np.nan)
    assert model.n_samples_seen_ == 41
    assert model.fit(X).n_samples_seen_ == 40


@pytest.mark.parametrize("columns", [12, 200])
def test_small_components_are_kept(columns, rng):
    scaled = rng.normal(size=(600, columns)) * np.r_[1e9, np.ones(columns - 1)]
    model = in_batches(IncrementalPCA(5), np.split(scaled, 6))
    np.testing.assert_allclose(
        model.explained_variance_, PCA(5).fit(scaled).explained_variance_, rtol=1e-5
    )
    collinear = with_singular_values(np.logspace(0, -10, 6), 600, columns, rng)
    model = IncrementalPCA(6, batch_size=70).fit(collinear)
    np.testing.assert_allclose(
        model.explained_variance_, PCA(6).fit(collinear).explained_variance_, rtol=1e-4
    )


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_too_many_columns_get_a_low_rank_summary_and_a_warning(form, rng):
    X = with_singular_values(1 / np.arange(1, 301), 500, 4200, rng)
    with pytest.warns(UserWarning, match="approximate"):
        model = IncrementalPCA(5, batch_size=200).fit(form(X))
    assert not model.is_exact_
    assert_close(model.explained_variance_ratio_, PCA(5).fit(X).explained_variance_ratio_, 1e-5)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit that leaves out mapped files")
@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_pca_reads_a_mapped_file_larger_than_the_memory_it_may_use(dtype, tmp_path):
    code = f"""
        import re, resource, numpy as np, lowdim
        lowdim.PCA(2).fit(np.eye(300))
        X = np.lib.format.open_memmap("X.npy", "w+", "{dtype}", (4_000_000, 32))
        X[5, 3], X[-5, 9] = 3000, 2000
        X = np.load("X.npy", mmap_mode="r")
        used = 1024 * int(re.search(r"VmData:\\s*(\\d+)", open("/proc/self/status").read())[1])
        resource.setrlimit(resource.RLIMIT_DATA, [used + X.nbytes // 3] * 2)
        print(*lowdim.PCA(2).fit(X).singular_values_.round())
    """
    assert run_python(code=code, cwd=tmp_path).stdout == "3000.0 2000.0\n"


@pytest.mark.parametrize(("columns", "k"), [(140, 3), (500, 3), (500, 200)])
@pytest.mark.parametrize("last", [0.5, 1e-7])
def test_few_axes_of_a_wide_covariance(last, columns, k, rng):
    """Only the second shape repays the Krylov solver."""
    values = np.r_[3, 2, last * np.linspace(1, 0.5, columns - 2)]
    X = with_singular_values(values, 1500, columns, rng)
    expected = decomposition.PCA(k, svd_solver="full").fit(X)
    streamed = in_batches(IncrementalPCA(k), np.array_split(X, 5))
    for model in (streamed, PCA(k, svd_solver="covariance_eigh").fit(X)):
        np.testing.assert_allclose(model.singular_values_, expected.singular_values_, rtol=1e-7)
        assert_close(model.components_[:3], expected.components_[:3], 1e-5)
        assert_close(model.noise_variance_, expected.noise_variance_, 1e-7)
