import numpy as np
import pytest
import scipy.sparse as sp
from helpers import assert_close, assert_close_up_to_signs, blobs, double_centred, sheet
from lowdim import MDS, PCA, TSNE, ClassicalMDS, Isomap, KernelPCA
from lowdim.graph import neighbor_graph
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist, pdist
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.kernel_ridge import KernelRidge

MODELS = [
    KernelPCA(2),
    KernelPCA(2, kernel="rbf", gamma=0.2),
    KernelPCA(2, kernel="sigmoid", gamma=0.1),
    ClassicalMDS(),
    ClassicalMDS(metric="manhattan"),
    Isomap(n_neighbors=10),
    MDS(),
    MDS(metric_mds=False, max_iter=30),
]
each_model = pytest.mark.parametrize("model", MODELS, ids=repr)
X = sheet(900)[0]


def with_landmarks(model, count, **changes):
    return clone(model).set_params(n_landmarks=count, **changes)


@each_model
def test_close_to_the_exact_method_and_consistent_with_transform(model):
    approximate, exact = with_landmarks(model, 120), clone(model).fit_transform(X)
    Y = approximate.fit_transform(X)
    assert len(set(approximate.landmark_indices_)) == 120
    assert np.linalg.norm(pdist(Y) - pdist(exact)) < 0.03 * np.linalg.norm(pdist(exact))
    assert_close(approximate.transform(X[::7]), Y[::7], 1e-6)
    assert_close(with_landmarks(model, 120).fit_transform(sp.csr_array(X)), Y, 1e-6)
    assert np.array_equal(with_landmarks(model, 900).fit_transform(X), exact)


@each_model
def test_landmarks_are_repeatable_and_follow_the_seed(model):
    chosen = [
        with_landmarks(model, 30, random_state=seed).fit(X).landmark_indices_.tolist()
        for seed in (None, None, 1, 1)
    ]
    assert chosen[0] == chosen[1] != chosen[2] == chosen[3]
    with pytest.raises(ValueError, match="n_landmarks=2 must be greater"):
        with_landmarks(model, 2).fit(X)


@pytest.mark.parametrize("model", [KernelPCA(2), ClassicalMDS()])
def test_enough_landmarks_to_span_the_columns_give_pca(model):
    assert_close_up_to_signs(
        with_landmarks(model, 10).fit_transform(X + 1e6), PCA(2).fit_transform(X), 1e-8
    )


def test_nystrom_eigenvalues_and_pre_images():
    digits, exact = load_digits().data, KernelPCA(10, kernel="rbf", gamma=2e-4)
    model = with_landmarks(exact, 400).fit(digits)
    np.testing.assert_allclose(model.eigenvalues_, exact.fit(digits).eigenvalues_, rtol=0.01)
    assert_close(model.eigenvectors_.T @ model.eigenvectors_, np.eye(10), 1e-8)
    rebuilding = KernelPCA(3, kernel="rbf", fit_inverse_transform=True, alpha=1e-3)
    fitted = with_landmarks(rebuilding, 300).fit(X)
    rows = X[fitted.landmark_indices_]
    ridge = KernelRidge(kernel="rbf", gamma=1 / 3, alpha=1e-3).fit(
        fitted.transform(rows), rows - rows.mean(0)
    )
    Y = fitted.transform(X)
    assert_close(fitted.inverse_transform(Y), ridge.predict(Y) + rows.mean(0), 1e-8)


def test_a_few_outliers_do_not_spoil_the_choice(rng):
    spoiled = np.r_[X, 1e3 * rng.normal(size=(12, 3))]
    model = KernelPCA(2, kernel="rbf", n_landmarks=40).fit(spoiled)
    np.testing.assert_allclose(
        model.eigenvalues_, KernelPCA(2, kernel="rbf").fit(spoiled).eigenvalues_, rtol=0.02
    )


@pytest.mark.parametrize("scale", [1e-60, 1e60])
def test_isomap_unrolls_more_rows_than_would_fit_as_a_matrix(scale):
    rows, flat = sheet(150_000)
    model = Isomap(n_neighbors=10, n_landmarks=20)
    assert procrustes(flat, model.fit_transform(rows * scale) / scale)[2] < 1e-3


def test_precomputed_input():
    expected = Isomap(n_neighbors=8, n_landmarks=50).fit_transform(X)
    graph = neighbor_graph(X, 8)
    assert_close(
        Isomap(n_neighbors=8, n_landmarks=50, metric="precomputed").fit_transform(graph), expected
    )
    for model in (
        KernelPCA(2, kernel="precomputed"),
        ClassicalMDS(metric="precomputed"),
        MDS(metric="precomputed"),
    ):
        with pytest.raises(ValueError, match="needs the rows themselves"):
            with_landmarks(model, 50).fit(cdist(X, X))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_tsne_with_approximate_neighbors_reports_its_recall(metric, rng):
    rows = np.tanh(blobs(9000, d=9)[0] @ rng.normal(size=(9, 500)) / 9)
    options = {"perplexity": 4, "max_iter": 300, "metric": metric}
    exact, approximate = (
        TSNE(neighbors=mode, **options).fit(rows) for mode in ("auto", "approximate")
    )
    assert exact.neighbor_recall_ == 1 > approximate.neighbor_recall_ >= 0.98
    assert_close(approximate.kl_divergence_, exact.kl_divergence_, 0.03)


@pytest.mark.parametrize("rows", [130, 900])
@pytest.mark.parametrize(("gamma", "offset"), [(0.05, 0), (3, 0), (0.5, 100)])
def test_the_result_is_the_pca_of_nystroms_features(gamma, offset, rows, rng):
    """With many rows and a well conditioned kernel, the features themselves are never formed."""
    points = rng.normal(size=(rows, 4)) * [1, 0.8, 0.5, 0.3]

    def kernel(a, b):
        return np.exp(-gamma * ((a - b) ** 2).sum()) + offset * (a[0] + b[0])

    model = KernelPCA(3, kernel=kernel, n_landmarks=100)
    found = model.fit_transform(points)
    K = np.exp(-gamma * cdist(points, points[model.landmark_indices_], "sqeuclidean"))
    values, vectors = np.linalg.eigh(double_centred(K[model.landmark_indices_]))
    kept = values > 1e-9 * values[-3]
    features = double_centred(K) @ (vectors[:, kept] / np.sqrt(values[kept]))
    U, s, _ = np.linalg.svd(features, full_matrices=False)
    assert_close_up_to_signs(found, U[:, :3] * s[:3], 1e-6)
