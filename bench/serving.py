"""Times placing one row on a fitted model, beside scikit-learn.

python bench/serving.py [--rows N] [--cols D]
"""

import argparse
import timeit
from functools import partial
from typing import Any

import lowdim
import numpy as np
import sklearn.decomposition
import sklearn.manifold

#: The estimator and its parameters. The last four have no `transform` in scikit-learn.
CASES: list[tuple[str, dict[str, Any]]] = [
    ("PCA", {"n_components": 2}),
    ("IncrementalPCA", {"n_components": 2}),
    ("KernelPCA", {"n_components": 2}),
    ("KernelPCA", {"n_components": 2, "kernel": "rbf"}),
    ("KernelPCA", {"n_components": 2, "kernel": "cosine"}),
    ("Isomap", {"n_neighbors": 10}),
    ("LocallyLinearEmbedding", {"n_neighbors": 10}),
    ("ClassicalMDS", {}),
    ("MDS", {}),
    ("TSNE", {}),
    ("UMAP", {}),
]


def sheet(rows: int, cols: int) -> Any:
    """Half a cylinder, turned into `cols` columns, with a little noise."""
    rng = np.random.default_rng(0)
    angle, height = 3 * rng.random((2, rows))
    turned = np.c_[np.cos(angle), np.sin(angle), height] @ rng.normal(size=(3, cols))
    return turned + 0.01 * rng.normal(size=turned.shape)


def milliseconds(kind: Any, parameters: dict[str, Any], X: Any) -> float:
    """The best of 100 calls, or NaN where the estimator cannot place rows."""
    if not hasattr(kind, "transform"):
        return np.nan
    place = partial(kind(**parameters).fit(X[1:]).transform, X[:1])
    return 1e3 * min(timeit.repeat(place, number=1, repeat=100))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--cols", type=int, default=50)
    options = parser.parse_args()
    X = sheet(options.rows, options.cols)
    print(f"{'':60}{'lowdim':>10}{'scikit-learn':>16}")
    for name, parameters in CASES:
        twin = getattr(sklearn.decomposition if "PCA" in name else sklearn.manifold, name, None)
        ours, theirs = (milliseconds(kind, parameters, X) for kind in (getattr(lowdim, name), twin))
        print(f"{f'{name} {parameters}':60}{ours:7.3f} ms{theirs:13.3f} ms")


if __name__ == "__main__":
    main()
