"""Writes the fixture for the current pickle format. Run it once, when the format version rises."""

import gzip
import pickle

import lowdim
from helpers import ESTIMATORS, ROOT, sheet
from lowdim._estimator.stored import FORMAT_VERSION
from sklearn.base import clone

FOLDER = ROOT / "tests" / "pickles"
MODELS = ESTIMATORS | {
    "pre-images": lowdim.KernelPCA(2, kernel="poly", fit_inverse_transform=True),
    "foreign metric": lowdim.Isomap(metric="seuclidean", n_neighbors=12),
    "nystrom": lowdim.KernelPCA(2, kernel="rbf", n_landmarks=12, fit_inverse_transform=True),
    "landmark mds": lowdim.MDS(n_landmarks=12),
    "borrowed rows": lowdim.KernelPCA(2, copy_X=False),
    "local pca": lowdim.LocalPCA(),
    "unfitted": lowdim.TSNE(perplexity=3),
}


def observe(model):
    """All that a user can read from a model."""
    seen = model.get_params()
    names = [n for n in dir(model) if n.endswith("_") and n[0] != "_" and hasattr(model, n)]
    seen |= {name: getattr(model, name) for name in names if name not in ("nbrs_", "kernel_pca_")}
    if names and hasattr(model, "transform"):
        seen["transform"] = model.transform(sheet(5, seed=1)[0])
        if hasattr(model, "mean_") or seen.get("fit_inverse_transform"):
            seen["inverse_transform"] = model.inverse_transform(seen["transform"])
    return seen


if __name__ == "__main__":
    fitted = {
        name: model if name == "unfitted" else clone(model).fit(sheet(30)[0])
        for name, model in MODELS.items()
    }
    with gzip.open(FOLDER / f"format-{FORMAT_VERSION}.pkl.gz", "xb") as file:
        pickle.dump(
            {name: (model, observe(model)) for name, model in fitted.items()}, file, protocol=4
        )
