"""Digits compressed to 95% of their variance, and rebuilt. Saves compress_digits.png."""

import argparse

import lowdim
import numpy as np
from matplotlib import pyplot as plt
from sklearn.datasets import fetch_openml, load_digits

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "data",
    nargs="?",
    help="'mnist' to download it, or an .npz file with X; by default the bundled 8 x 8 digits",
)
source = parser.parse_args().data
if source == "mnist":
    X = fetch_openml("mnist_784", version=1, as_frame=False).data
else:
    X = np.load(source)["X"] if source else load_digits().data

pca = lowdim.PCA(n_components=0.95).fit(X)
print(
    f"{pca.n_components_} of {X.shape[1]} components keep {pca.explained_variance_ratio_.sum():.4%}"
)

figure = plt.figure(figsize=(11, 5.5), layout="constrained")
top, bottom = figure.subfigures(2, squeeze=False)[:, 0]
lowdim.plot.cumulative_variance(lowdim.PCA().fit(X), 0.95, ax=top.subplots())
lowdim.plot.reconstructions(pca, X, axes=bottom.subplots(2, 10))
figure.savefig("compress_digits.png", dpi=90)
