"""The documented arrays are the model, also when they are edited or restored."""

import pickle

import lowdim
import numpy as np
import pytest
import scipy.sparse as sp
import sklearn.decomposition
import sklearn.manifold
from helpers import ESTIMATORS, PROJECTIONS, assert_close, assert_close_up_to_signs, blobs, sheet
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

X = sheet(90)[0]
NEW = sheet(20, seed=1)[0]
WITH_EMBEDDING = {
    name: ESTIMATORS[name] for name in ESTIMATORS if name not in {*PROJECTIONS, "kernel_pca"}
} | {
    "landmark_mds": lowdim.MDS(n_landmarks=20),
    "landmark_classical_mds": lowdim.ClassicalMDS(n_landmarks=20),
}
KERNEL_PCAS = {
    "linear": lowdim.KernelPCA(3),
    "rbf": lowdim.KernelPCA(3, kernel="rbf"),
    "cosine": lowdim.KernelPCA(3, kernel="cosine"),
    "landmarks": lowdim.KernelPCA(3, kernel="rbf", n_landmarks=20),
}


def fitted(model, dtype=np.float64):
    """A model that has placed rows once, so that anything it keeps for speed could go stale."""
    model = clone(model).fit(X.astype(dtype))
    return model, model.transform(NEW)


def assert_places(model, expected, tolerance=1e-9):
    """For many rows and for one, and after a round trip through a pickle."""
    for copy in (model, pickle.loads(pickle.dumps(model))):
        assert_close(copy.transform(NEW), expected, tolerance)
        assert_close(copy.transform(NEW[:1]), expected[:1], 10 * tolerance)
        assert len(copy.get_feature_names_out()) == expected.shape[1]


@pytest.mark.parametrize("kind", [lowdim.PCA, lowdim.IncrementalPCA])
@pytest.mark.parametrize("form", [np.array, np.asfortranarray, np.ndarray.tolist])
def test_pca_from_components_and_a_mean_alone(form, kind, rng):
    components, mean = rng.normal(size=(2, 3)), rng.normal(size=3)
    model = kind()
    model.components_, model.mean_ = form(components), form(mean)
    assert_places(model, (NEW - mean) @ components.T)
    assert_close(model.inverse_transform(np.eye(2)), components + mean)
    model.whiten, model.explained_variance_ = True, [4, 9]
    assert_places(model, (NEW - mean) @ components.T / [2, 3])
    model.noise_variance_ = 1.0
    with pytest.raises(ValueError, match="orthonormal"):
        model.score(NEW)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("kind", [lowdim.PCA, lowdim.IncrementalPCA])
def test_pca_follows_its_arrays(kind, dtype):
    model, before = fitted(kind(3), dtype)
    model.components_[1] *= -2
    assert_places(model, before * [1, -2, 1])
    model.components_ = model.components_[1:]
    assert_places(model, before[:, 1:] * [-2, 1])
    model.mean_[:] = 0
    assert_places(model, NEW @ model.components_.T)
    assert np.array_equal(model.fit(X.astype(dtype)).transform(NEW), before)


def test_a_float32_mean_keeps_its_hidden_digits_only_while_it_is_unchanged():
    rows = (X + 1e5).astype(np.float32)
    model = lowdim.PCA(2).fit(rows)
    assert abs(model.transform(rows.astype(float)).mean(0)).max() < 1e-9
    model.mean_ = model.mean_ + 1
    assert_close(model.transform(NEW), (NEW - model.mean_) @ model.components_.T, 1e-14)


def test_a_restored_incremental_pca_goes_on_learning():
    saved, model = lowdim.IncrementalPCA(3).fit(X[:50]), lowdim.IncrementalPCA(3)
    for name in ("components_", "singular_values_", "mean_", "var_", "n_samples_seen_"):
        setattr(model, name, getattr(saved, name))
    assert_close(model.partial_fit(X[50:]).transform(NEW), lowdim.PCA(3).fit(X).transform(NEW))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("name", KERNEL_PCAS)
def test_kernel_pca_follows_its_eigenpairs(name, dtype):
    model, before = fitted(KERNEL_PCAS[name], dtype)
    tolerance = 1e-5 if dtype == np.float32 else 1e-9
    model.eigenvectors_[:, 0] *= -3
    assert_places(model, before * [-3, 1, 1], tolerance)
    model.eigenvalues_ *= 4
    assert_places(model, before * [-3, 1, 1] / 2, tolerance)
    model.eigenvectors_, model.eigenvalues_ = model.eigenvectors_[:, 1:], model.eigenvalues_[1:]
    assert_places(model, before[:, 1:] / 2, tolerance)
    model.eigenvalues_ = model.eigenvalues_[:1]
    with pytest.raises(ValueError, match="eigenvectors must be"):
        model.transform(NEW)


@pytest.mark.parametrize("form", [np.array, sp.csr_matrix])
def test_kernel_pca_follows_its_rows_and_gamma_as_scikit_learn_does(form):
    options = {"kernel": "rbf", "fit_inverse_transform": True}
    ours = lowdim.KernelPCA(2, **options).fit(form(X))
    theirs = sklearn.decomposition.KernelPCA(2, **options).fit(X)
    assert type(ours.X_fit_) is type(form(X))
    for edit in (
        lambda model: None,
        lambda model: model.X_fit_.__imul__(2),
        lambda model: setattr(model, "X_fit_", model.X_fit_[::-1]),
        lambda model: setattr(model, "gamma_", 0.1),
    ):
        edit(ours)
        edit(theirs)
        assert_close_up_to_signs(ours.transform(NEW), theirs.transform(NEW), 1e-8)
    before = ours.inverse_transform(NEW[:, :2]) - X.mean(0)
    ours.dual_coef_ = 2 * ours.dual_coef_
    assert_close(ours.inverse_transform(NEW[:, :2]) - X.mean(0), 2 * before)


@pytest.mark.parametrize("name", ["linear", "rbf", "cosine"])
def test_kernel_pca_from_its_rows_and_eigenpairs_alone(name):
    saved, before = fitted(KERNEL_PCAS[name])
    model = clone(saved)
    for attribute in ("X_fit_", "eigenvalues_", "eigenvectors_"):
        setattr(model, attribute, getattr(saved, attribute))
    assert_places(model, before)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("name", WITH_EMBEDDING)
def test_new_rows_follow_an_embedding_that_is_rescaled_turned_or_cut(name, dtype):
    model, before = fitted(WITH_EMBEDDING[name], dtype)
    tolerance = 1e-5 if model.embedding_.dtype == np.float32 else 1e-9
    model.embedding_ *= 3
    assert_places(model, 3 * before, tolerance)
    turn = np.array([[0.6, 0.8], [-0.8, 0.6]])
    model.embedding_ = model.embedding_ @ turn + [5, 0]
    assert_places(model, 3 * before @ turn + [5, 0], tolerance)
    model.embedding_ = model.embedding_[:, 1:]
    assert_places(model, 3 * before @ turn[:, 1:], tolerance)
    model.embedding_ = model.embedding_[1:]
    with pytest.raises(ValueError, match="embedding must be"):
        model.transform(NEW)


@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(-9, 9))
def test_any_affine_edit_is_followed(seed, width, exponent):
    rng = np.random.default_rng(seed)
    linear, shift = (
        rng.normal(size=(3, width)) * 10.0**exponent,
        rng.normal(size=width) * 10.0**exponent,
    )
    model, before = fitted(lowdim.MDS(3, max_iter=5))
    model.embedding_ = model.embedding_ @ linear + shift
    assert_close(model.transform(NEW), before @ linear + shift, 1e-8)


@pytest.mark.parametrize("name", ["mds", "lle", "tsne", "umap"])
def test_new_rows_follow_a_cluster_that_is_moved(name):
    rows, labels = blobs(93)
    model = clone(ESTIMATORS[name]).set_params(**({"n_neighbors": 40} if name == "lle" else {}))
    model.fit(rows[:90])
    size = np.ptp(model.embedding_)
    model.embedding_[labels[:90] == 0] += (
        0.2 * size * np.sin(model.embedding_[labels[:90] == 0]) + 0.1 * size
    )
    tolerance = 0.1 * size if name == "lle" else 0
    assert abs(model.transform(rows[:90]) - model.embedding_).max() <= tolerance


def test_isomap_follows_its_kernel_pca_as_scikit_learn_does():
    ours, _ = fitted(lowdim.Isomap(n_neighbors=12, n_components=3))
    theirs = sklearn.manifold.Isomap(n_neighbors=12, n_components=3).fit(X)
    for inner in (ours.kernel_pca_, theirs.kernel_pca_):
        inner.eigenvectors_, inner.eigenvalues_ = (
            inner.eigenvectors_[:, :2],
            4 * inner.eigenvalues_[:2],
        )
    assert_close_up_to_signs(ours.transform(NEW), theirs.transform(NEW), 1e-8)
    assert_places(ours, ours.transform(NEW))
    with pytest.raises(AttributeError, match="cannot be set"):
        ours.dist_matrix_ = 2 * ours.dist_matrix_


def test_an_embedding_alone_is_not_a_model():
    model = lowdim.TSNE()
    model.embedding_ = X
    with pytest.raises(NotFittedError, match="training rows"):
        model.transform(NEW)
