"""All seven methods on the Swiss roll and on scikit-learn's bundled digits. Saves tour.png."""

from time import perf_counter

import lowdim
from matplotlib import pyplot as plt
from sklearn.datasets import load_digits, make_swiss_roll

roll, angle = make_swiss_roll(2000, noise=0.2, random_state=42)
digits, labels = load_digits(return_X_y=True)
data = {"Swiss roll": (roll, angle, "viridis", 0.0433), "Digits": (digits, labels, "tab10", 5e-4)}

figure, grid = plt.subplots(2, 7, figsize=(16, 5.2), layout="constrained")
for row, (name, (X, colours, palette, gamma)) in zip(grid, data.items(), strict=True):
    methods = {
        "PCA": lowdim.PCA(2),
        "Kernel PCA": lowdim.KernelPCA(2, kernel="rbf", gamma=gamma),
        "LLE": lowdim.LLE(n_neighbors=14, method="modified"),
        "MDS": lowdim.MDS(),
        "Isomap": lowdim.Isomap(n_neighbors=10),
        "t-SNE": lowdim.TSNE(),
        "UMAP": lowdim.UMAP(),
    }
    for ax, (title, method) in zip(row, methods.items(), strict=True):
        start = perf_counter()
        Y = method.fit_transform(X)
        seconds = perf_counter() - start
        print(f"{name:12}{title:12}{seconds:7.3f} s")
        ax.scatter(*Y.T, c=colours, cmap=palette, s=4)
        ax.set(title=f"{title}, {seconds * 1000:.0f} ms", xticks=[], yticks=[])
    row[0].set_ylabel(name)
figure.savefig("tour.png", dpi=90)
print("Saved tour.png")
