"""Eigenfaces of one person, then recognition of all forty. Saves eigenfaces.png."""

import argparse

import lowdim
import numpy as np
from matplotlib import pyplot as plt
from sklearn.datasets import fetch_olivetti_faces
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "data",
    nargs="?",
    help="an .npz file with square images X and people y; or download the Olivetti faces",
)
if path := parser.parse_args().data:
    stored = np.load(path)
    X, people = stored["X"] / stored["X"].max(), stored["y"]
else:
    X, people = fetch_olivetti_faces(return_X_y=True)

pictures = X[people == 20]
pca = lowdim.PCA(2).fit(pictures)
print("error of each reconstruction:", pca.reconstruction_error(pictures).round(4))

figure = plt.figure(figsize=(12, 6), layout="constrained")
top, bottom = figure.subfigures(2, squeeze=False)[:, 0]
left, right = bottom.subfigures(1, 2, width_ratios=(3, 7))
lowdim.plot.reconstructions(pca, pictures, axes=top.subplots(2, 10))
lowdim.plot.components(pca, axes=left.subplots(1, 3))
for component, row in enumerate(right.subplots(2, 7)):
    lowdim.plot.component_sweep(pca, component, deviations=np.linspace(-1.5, 1.5, 7), axes=row)
figure.savefig("eigenfaces.png", dpi=90)

recognizer = make_pipeline(lowdim.PCA(40, whiten=True), SVC(C=10))
print(f"recognised {cross_val_score(recognizer, X, people).mean():.1%} of held-out pictures")
