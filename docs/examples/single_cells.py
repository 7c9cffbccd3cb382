"""Sparse counts to PCA to t-SNE, then new cells placed on the map. Saves single_cells.png."""

import lowdim
import numpy as np
from cell_counts import counts_and_types
from matplotlib import pyplot as plt
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

counts, types = counts_and_types(__doc__)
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
