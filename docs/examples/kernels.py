"""Kernel PCA on the Swiss roll: kernels, their parameters, and tuning. Saves two pictures."""

import lowdim
import numpy as np
from lowdim import KernelPCA
from matplotlib import pyplot as plt
from sklearn.datasets import make_swiss_roll
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

X, angle = make_swiss_roll(1000, noise=0.2, random_state=42)

three = {
    "linear": KernelPCA(2),
    "rbf, gamma 0.0433": KernelPCA(2, kernel="rbf", gamma=0.0433),
    "sigmoid, gamma 0.001": KernelPCA(2, kernel="sigmoid", gamma=0.001, coef0=1),
}
lowdim.plot.compare(three, X, angle)[0].figure.savefig("kernels.png", dpi=90)

figure, grid = plt.subplots(4, 4, figsize=(10, 9), layout="constrained")
for column, (degree, gamma) in enumerate(zip((2, 3, 5, 8), (0.001, 0.01, 0.04, 0.2), strict=True)):
    # The cosine kernel has no parameter, but it depends on where the origin is.
    origin = 10 * column - 10
    sweeps = {
        f"poly, degree {degree}": (KernelPCA(2, kernel="poly", degree=degree), X),
        f"rbf, gamma {gamma}": (KernelPCA(2, kernel="rbf", gamma=gamma), X),
        f"sigmoid, gamma {gamma / 10:g}": (KernelPCA(2, kernel="sigmoid", gamma=gamma / 10), X),
        f"cosine, origin at y = {origin}": (KernelPCA(2, kernel="cosine"), X - [0, origin, 0]),
    }
    for ax, (title, (model, rows)) in zip(grid[:, column], sweeps.items(), strict=True):
        lowdim.plot.embedding(model.fit_transform(rows), angle, title=title, legend=False, ax=ax)
figure.savefig("kernel_sweeps.png", dpi=80)

choices = {"kernel": ["rbf", "sigmoid"], "gamma": np.geomspace(0.001, 0.1, 5).round(4).tolist()}
search = GridSearchCV(KernelPCA(2, fit_inverse_transform=True), choices, cv=3).fit(X)
print(f"least pre-image error: {-search.best_score_:.1f} with {search.best_params_}")

pipeline = make_pipeline(KernelPCA(2), LogisticRegression())
named = {f"kernelpca__{name}": values for name, values in choices.items()}
search = GridSearchCV(pipeline, named, cv=3).fit(X, angle > 6.9)
print(f"best accuracy: {search.best_score_:.1%} with {search.best_params_}")
