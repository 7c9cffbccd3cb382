"""Sparse counts to PCA to t-SNE, then new cells placed on the map. Saves single_cells.png."""

import argparse
from typing import Any

import lowdim
import numpy as np
import scipy.sparse as sp
from matplotlib import pyplot as plt
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize


def simulate() -> tuple[Any, Any]:
    """Six cell types, each with genes of its own turned up."""
    rng = np.random.default_rng(0)
    types = rng.choice(6, 2000, p=[0.3, 0.25, 0.2, 0.12, 0.08, 0.05])
    rates = rng.gamma(0.3, 0.5, 1500) * np.where(rng.random((6, 1500)) < 0.04, 5, 1)
    counts = rng.poisson(rates[types] * rng.lognormal(0, 0.3, (2000, 1)))
    return sp.csr_array(counts), np.char.add("type ", types.astype(str))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "counts", nargs="?", help="cells x genes, from scipy.sparse.save_npz; by default simulated"
)
parser.add_argument("labels", nargs="?", help="an .npz file with each cell's type in y")
args = parser.parse_args()
counts, types = (sp.load_npz(args.counts).tocsr(), None) if args.counts else simulate()
if args.labels:
    types = np.load(args.labels)["y"]

expression = (1e4 * normalize(counts, "l1")).log1p()
is_new = np.arange(counts.shape[0]) % 5 == 0
atlas = make_pipeline(lowdim.PCA(30), lowdim.TSNE())
fitted, placed = atlas.fit_transform(expression[~is_new]), atlas.transform(expression[is_new])

figure, (left, right) = plt.subplots(
    1, 2, figsize=(11, 4.6), sharex=True, sharey=True, layout="constrained"
)
old_types, new_types = (None, None) if types is None else (types[~is_new], types[is_new])
lowdim.plot.embedding(fitted, old_types, title="fitted cells", legend=False, ax=left)
right.scatter(*fitted.T, color="0.88", s=8, linewidths=0)
lowdim.plot.embedding(placed, new_types, title="new cells, placed by transform", ax=right)
figure.savefig("single_cells.png", dpi=90)
if types is not None:
    nearest = lowdim.neighbors.knn(fitted, 1, queries=placed)[1][:, 0]
    agree = types[~is_new][nearest] == new_types
    print(f"{agree.mean():.1%} of new cells land beside their own type")
