"""A scanpy analysis with lowdim's PCA, neighbours, t-SNE and UMAP. Saves with_scanpy.png."""

import lowdim
import scanpy as sc
import scipy.sparse as sp
from cell_counts import counts_and_types
from matplotlib import pyplot as plt
from sklearn.preprocessing import normalize

counts, types = counts_and_types(__doc__)
cells = sc.AnnData(sp.csr_matrix(1e4 * normalize(counts, "l1"), dtype="float32"))
sc.pp.log1p(cells)

lowdim.patch_sklearn()  # scanpy takes its PCA and t-SNE from scikit-learn
sc.pp.pca(cells, n_comps=30)
search = lowdim.KNeighborsTransformer(n_neighbors=15, neighbors="approximate")
sc.pp.neighbors(cells, transformer=search)
sc.tl.tsne(cells)
cells.obsm["X_umap"] = lowdim.UMAP(metric="precomputed").fit_transform(cells.obsp["distances"])
cells.obsm["X_diffusion"] = lowdim.DiffusionMap().fit_transform(cells.obsm["X_pca"])

figure, (left, middle, right) = plt.subplots(1, 3, figsize=(14, 4.2), layout="constrained")
lowdim.plot.embedding(cells.obsm["X_tsne"], types, title="t-SNE", legend=False, ax=left)
lowdim.plot.embedding(cells.obsm["X_umap"], types, title="UMAP", legend=False, ax=middle)
lowdim.plot.embedding(cells.obsm["X_diffusion"], types, title="diffusion map", ax=right)
figure.savefig("with_scanpy.png", dpi=90)
print(f"the search found {search.neighbor_recall_:.1%} of the true neighbours")
if types is not None:
    graph = cells.obsp["connectivities"].tocoo()
    share = graph.data[types[graph.row] == types[graph.col]].sum() / graph.data.sum()
    print(f"{share:.1%} of the graph's weight joins cells of one type")
