"""Several scales, heavier tails and exaggeration, on a hierarchy of types. Saves atlas.png."""

import argparse

import lowdim
import numpy as np
from lowdim.manifold import TSNE, tsne_affinities
from matplotlib import pyplot as plt
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("rows", nargs="?", type=int, default=2000)
n = parser.parse_args().rows

# Four families of three groups of three types, each of which has two states.
rng = np.random.default_rng(0)
states = rng.integers(0, 72, n)
X = rng.normal(size=(n, 30))
for members, spread in [(1, 0.45), (2, 0.8), (6, 1.2), (18, 1.8)]:
    X += spread * rng.normal(size=(72 // members, 30))[states // members]

affinities = tsne_affinities(X, perplexity=30)
model = TSNE(warm_start=True)
maps = {"perplexity=30": model.fit_transform(X, affinities=affinities)}
maps["then dof=0.7"] = model.set_params(dof=0.7).fit_transform(X, affinities=affinities)
maps["exaggeration=1.3"] = TSNE(exaggeration=1.3).fit_transform(X, affinities=affinities)
maps[f"perplexity=[30, {n // 10}]"] = TSNE(perplexity=[30, n // 10]).fit_transform(X)

figure, axes = plt.subplots(1, 4, figsize=(14, 3.9), layout="constrained")
groups = plt.get_cmap("tab20c")(states // 18 * 4 + states // 6 % 3)
for ax, (title, Y) in zip(axes, maps.items(), strict=True):
    order = spearmanr(pdist(X[:1000]), pdist(Y[:1000]))[0]
    recall = lowdim.metrics.neighbor_recall(X, Y)
    print(f"{title}: order of distances {order:.2f}, neighbours kept {recall:.2f}")
    ax.scatter(*Y.T, c=groups, s=12_000 / n, linewidths=0)
    ax.set(title=f"{title}\norder {order:.2f}, recall {recall:.2f}", xticks=[], yticks=[])
figure.savefig("atlas.png", dpi=90)
