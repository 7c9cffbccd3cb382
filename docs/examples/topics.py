"""Topics in the standard library's docstrings: TF-IDF, SVD, UMAP, clusters. Saves topics.png."""

import ast
import sysconfig
from pathlib import Path

import lowdim
import numpy as np
from matplotlib import pyplot as plt
from sklearn.cluster import HDBSCAN
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_mutual_info_score

LEAST_WORDS = 15
NAMED_TOPICS = 14

modules = {}
for file in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            text = ast.get_docstring(node) or ""
            if len(text.split()) >= LEAST_WORDS:
                modules[text] = file.stem

vectorizer = TfidfVectorizer(stop_words="english", min_df=3, sublinear_tf=True)
weights = vectorizer.fit_transform(modules)
scores = lowdim.TruncatedSVD(100).fit_transform(weights)
# Tight clusters in five dimensions to find the topics, and a looser map to show them.
tight = lowdim.UMAP(n_components=5, min_dist=0.0, metric="cosine").fit_transform(scores)
topics = HDBSCAN(min_cluster_size=20, copy=True).fit_predict(tight)
shown = lowdim.UMAP(metric="cosine").fit_transform(scores)

words = vectorizer.get_feature_names_out()
names = np.full(len(topics), None)
for topic in np.argsort(-np.bincount(topics[topics >= 0]))[:NAMED_TOPICS]:
    inside = topics == topic
    excess = np.ravel(weights[inside].mean(0) - weights.mean(0))
    names[inside] = name = ", ".join(words[np.argsort(-excess)[:3]])
    print(f"{inside.sum():5} {name}")

figure, ax = plt.subplots(figsize=(9, 5.2), layout="constrained")
lowdim.plot.embedding(shown, names, size=8, ax=ax)
figure.savefig("topics.png", dpi=90)
agreement = adjusted_mutual_info_score(list(modules.values()), topics)
print(
    f"{topics.max() + 1} topics in {len(topics)} docstrings; agreement with modules {agreement:.2f}"
)
