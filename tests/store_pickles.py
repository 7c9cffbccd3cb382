"""Writes the fixtures for the current pickle format. Run it once, when the format version rises."""

import gzip
import pickle

import lowdim
import numpy as np
import scipy.sparse as sp
from helpers import ESTIMATORS, ROOT, sheet
from lowdim._estimator.stored import FORMAT_VERSION
from scipy.spatial.distance import cdist, cityblock
from sklearn.base import clone

FOLDER = ROOT / "tests" / "pickles"
MODELS = ESTIMATORS | {
    "pre-images": lowdim.KernelPCA(2, kernel="poly", fit_inverse_transform=True),
    "scaled metric": lowdim.Isomap(metric="seuclidean", n_neighbors=12),
    "python metric": lowdim.Isomap(metric="nan_euclidean", n_neighbors=12),
    "nystrom": lowdim.KernelPCA(2, kernel="rbf", n_landmarks=12, fit_inverse_transform=True),
    "landmark mds": lowdim.MDS(n_landmarks=12),
    "borrowed rows": lowdim.KernelPCA(2, copy_X=False),
    "local pca": lowdim.LocalPCA(),
    "rbf spectral": lowdim.SpectralEmbedding(affinity="rbf"),
    "neighbor graph": lowdim.KNeighborsTransformer(metric="cosine", neighbors="approximate"),
    "tsne at two scales": lowdim.TSNE(perplexity=[3, 8], dof=0.7, max_iter=250),
    "unfitted": lowdim.TSNE(perplexity=3),
}


def observe(model):
    """All that a user can read from a model."""
    seen = model.get_params()
    names = [n for n in dir(model) if n.endswith("_") and n[0] != "_" and hasattr(model, n)]
    seen |= {name: getattr(model, name) for name in names if name not in ("nbrs_", "kernel_pca_")}
    if names and hasattr(model, "transform"):
        seen["transform"] = model.transform(sheet(5, seed=1)[0])
        if hasattr(model, "singular_values_") or seen.get("fit_inverse_transform"):
            seen["inverse_transform"] = model.inverse_transform(seen["transform"])
    return {name: value.toarray() if sp.issparse(value) else value for name, value in seen.items()}


def paused_tsne(X):
    model = lowdim.TSNE(perplexity=8, warm_start=True, callback=lambda step, *_: step == 300)
    return model.fit(X).set_params(callback=None)


def fitted_on_other_input():
    """Models with new rows and the places of those, for the input that `MODELS` leaves out."""
    X, new = sheet(30)[0], sheet(5, seed=1)[0]
    forms = [lambda A: np.float32(A + 100), sp.csr_matrix, lambda A: np.uint8(50 * A + 60)]
    cases = [(model, form(X), form(new)) for model in ESTIMATORS.values() for form in forms]
    cases += [
        (
            lowdim.Isomap(n_neighbors=None, radius=1.5, metric="precomputed"),
            cdist(X, X),
            cdist(new, X),
        ),
        (lowdim.KernelPCA(2, kernel="precomputed"), X @ X.T, new @ X.T),
        (lowdim.KernelPCA(2, kernel=np.dot), X, new),
        (lowdim.SpectralEmbedding(affinity="precomputed"), np.exp(X @ X.T), np.exp(new @ X.T)),
        (lowdim.DiffusionMap(bandwidth=1.0, metric=cityblock), X, new),
        (lowdim.LLE(n_neighbors=12, metric=cityblock), X, new),
        (lowdim.UMAP(metric=cityblock), np.r_[X[:3], X], new),
        (lowdim.UMAP(metric="precomputed"), cdist(X, X), cdist(new, X)),
        (lowdim.ClassicalMDS(metric="nan_euclidean", n_landmarks=12), X, new),
        (
            lowdim.TSNE(perplexity=5, method="exact", metric="minkowski", metric_params={"p": 3}),
            X,
            new,
        ),
    ]
    models = [(clone(model).fit(rows), queries) for model, rows, queries in cases]
    models.append((paused_tsne(X), new))
    search = lowdim.Isomap(n_neighbors=12, p=3).fit(X).nbrs_
    return [(model, rows, model.transform(rows)) for model, rows in models], (
        search,
        search.kneighbors(),
    )


def store(name, value):
    with gzip.open(FOLDER / f"format-{FORMAT_VERSION}{name}.pkl.gz", "xb") as file:
        pickle.dump(value, file, protocol=4)


if __name__ == "__main__":
    fitted = {
        name: model if name == "unfitted" else clone(model).fit(sheet(30)[0])
        for name, model in MODELS.items()
    }
    store("", {name: (model, observe(model)) for name, model in fitted.items()})
    store("-inputs", fitted_on_other_input())
