"""The Swiss roll by LLE, MDS, Isomap and t-SNE, side by side. Saves swiss_roll.png."""

import lowdim
from matplotlib import pyplot as plt
from sklearn.datasets import make_swiss_roll

X, angle = make_swiss_roll(1500, noise=0.2, random_state=42)
methods = {
    "LLE": lowdim.LLE(n_neighbors=12),
    "MDS": lowdim.MDS(),
    "Isomap": lowdim.Isomap(n_neighbors=10),
    "t-SNE": lowdim.TSNE(),
}
figure, (top, bottom) = plt.subplots(2, 4, figsize=(13, 6.4), layout="constrained")
lowdim.plot.compare(methods, X, angle, axes=top)

# Only MDS tries to keep straight-line distances; Isomap keeps those along the sheet.
geodesics = lowdim.Isomap(n_neighbors=10).fit(X).dist_matrix_
for ax, (name, method) in zip(bottom, methods.items(), strict=True):
    Y = method.fit_transform(X)
    lowdim.plot.shepard(X, Y, ax=ax)
    unexplained = lowdim.metrics.residual_variance(geodesics, Y, metric="precomputed")
    print(f"{name} leaves {unexplained:.1%} of the geodesics' variance unexplained")
figure.savefig("swiss_roll.png", dpi=80)
