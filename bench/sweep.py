"""Looks for inputs on which lowdim is slower than scikit-learn.

python bench/sweep.py [WORD ...] [--scale S]

Each estimator starts from a usual input, and one thing changes at a time: the size, the width, the
sparsity, the layout, the type, the metric or a parameter. A case runs if its name has all the
words.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter
from typing import Any

import lowdim
import numpy as np
import scipy.sparse as sp
import sklearn.decomposition
import sklearn.manifold
import sklearn.neighbors

#: A call is repeated for this long, and its best time counts.
SECONDS_PER_CALL = 0.15
FEWEST_ROWS = 50
SET_METRICS = ("jaccard", "dice", "hamming")
METRICS = (
    "manhattan",
    "chebyshev",
    "cosine",
    "correlation",
    "canberra",
    "braycurtis",
    *SET_METRICS,
)


def curved(rows: int, cols: int) -> Any:
    """A smooth image of up to five dimensions, with a little noise."""
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(rows, min(cols, 5)))
    image = np.tanh(latent @ rng.normal(size=(latent.shape[1], cols)) / 3)
    return image + 0.02 * rng.normal(size=image.shape)


def thinned(X: Any, density: float) -> Any:
    return sp.csr_matrix(X * (np.quantile(X, 1 - density, axis=1, keepdims=True) < X))


FORMS: dict[str, Callable[[Any], Any]] = {
    "plain": lambda X: X,
    "float32": np.float32,
    "uint8": lambda X: np.uint8(100 * (X + 1.2)),
    "columns-first": np.asfortranarray,
    "columns-first-float32": lambda X: np.asfortranarray(X, np.float32),
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "timestamp": lambda X: np.c_[1.7e9 + 3e7 * X[:, 0], X[:, 1:]],
    "repeats": lambda X: X[np.arange(len(X)) // 3],
    "noise": lambda X: np.random.default_rng(1).normal(size=X.shape),
    "sets": lambda X: X > 0.3,
    "sparse-1%": partial(thinned, density=0.01),
    "sparse-8%": partial(thinned, density=0.08),
    "sparse-30%": partial(thinned, density=0.3),
}


@dataclass
class Case:
    method: str
    rows: int
    cols: int
    form: str = "plain"
    parameters: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        settings = " ".join(f"{name}={value}" for name, value in self.parameters.items())
        return f"{self.method} {self.rows}x{self.cols} {self.form} {settings}"


def around(method: str, rows: int, cols: int, **parameters: Any) -> Iterator[Case]:
    """The cases that differ from a usual one in their input."""
    for size in (2 * FEWEST_ROWS, rows // 2):
        yield Case(method, size, cols, "plain", parameters)
    for width in (3, 12, 10 * cols):
        yield Case(method, rows, width, "plain", parameters)
    for form in FORMS:
        is_sparse = form.startswith("sparse")
        yield Case(method, rows, max(cols, 2000) if is_sparse else cols, form, parameters)


def with_metrics(method: str, rows: int, cols: int, **parameters: Any) -> Iterator[Case]:
    for metric in METRICS:
        form = "sets" if metric in SET_METRICS else "plain"
        yield Case(method, rows, cols, form, parameters | {"metric": metric})


def linear_cases() -> Iterator[Case]:
    yield from around("PCA", 10_000, 200, n_components=3)
    yield from around("IncrementalPCA", 3000, 100, n_components=3)
    for rows, cols in ((10**6, 10), (300, 20_000), (2000, 2000), (10_000, 1500)):
        for form in ("plain", "columns-first-float32", "noise"):
            yield Case("PCA", rows, cols, form, {"n_components": min(cols, 50)})
    for solver in ("full", "covariance_eigh", "arpack", "randomized"):
        for form in ("plain", "float32", "sparse-8%"):
            yield Case("PCA", 4000, 600, form, {"n_components": 20, "svd_solver": solver})
    for count in (None, 0.9, "mle"):
        yield Case("PCA", 5000, 200, "plain", {"n_components": count})
    for rows, cols in ((1000, 100), (1000, 784), (5000, 784), (1000, 3000), (7000, 3000)):
        yield Case("stream", rows, cols, "plain", {"n_components": 10})
    for rows in (8, 32, 96, 300):
        for form in ("plain", "float32"):
            yield Case("place", 400, 4096, form, {"n_components": 100, "rows": rows})


def cases() -> Iterator[Case]:
    yield from linear_cases()
    yield from around("KernelPCA", 1000, 50, n_components=2, kernel="rbf")
    for kernel in ("linear", "poly", "sigmoid", "cosine"):
        for count in (2, None):
            yield Case("KernelPCA", 800, 50, "plain", {"n_components": count, "kernel": kernel})
    yield from around("ClassicalMDS", 600, 50)
    yield from with_metrics("ClassicalMDS", 600, 50)
    yield from around("MDS", 250, 50, init="classical_mds", n_init=1)
    yield from around("Isomap", 700, 50, n_neighbors=10)
    yield from with_metrics("Isomap", 700, 50, n_neighbors=10)
    yield from around("LocallyLinearEmbedding", 700, 50, n_neighbors=10)
    yield from around("TSNE", 300, 50, perplexity=10, max_iter=250, init="random")
    yield from around("TruncatedSVD", 10_000, 200, n_components=3)
    yield from around("SpectralEmbedding", 1500, 50, n_neighbors=10)
    yield from around("SpectralEmbedding", 700, 50, affinity="rbf")
    yield from around("SpectralEmbedding", 700, 50)
    yield from around("KNeighborsTransformer", 3000, 50)
    yield from around("knn", 3000, 50)
    for rows, cols in ((20_000, 3), (6000, 12), (2000, 100)):
        yield from with_metrics("knn", rows, cols)
        yield Case("knn", rows, cols, "plain", {"metric": "minkowski", "p": 2.5})
    for metric in ("manhattan", "cosine"):
        yield Case("knn", 3000, 5000, "sparse-1%", {"metric": metric})
    yield Case("knn", 20_000, 2, "plain", {"metric": "haversine"})


def call_of(case: Case, X: Any, is_ours: bool) -> Callable[[], Any]:
    if case.method == "knn" and is_ours:
        return partial(lowdim.neighbors.knn, X, 15, **case.parameters)
    if case.method == "knn":
        search = sklearn.neighbors.NearestNeighbors(n_neighbors=15, n_jobs=-1, **case.parameters)
        return lambda: search.fit(X).kneighbors()
    if case.method == "place":
        fitted = (lowdim if is_ours else sklearn.decomposition).PCA(case.parameters["n_components"])
        return partial(fitted.fit(X).transform, X[: case.parameters["rows"]])
    name = "IncrementalPCA" if case.method == "stream" else case.method
    modules = (sklearn.decomposition, sklearn.neighbors, sklearn.manifold)
    theirs = next((module for module in modules if hasattr(module, name)), None)
    model = getattr(lowdim if is_ours else theirs, name)(**case.parameters)
    if case.method != "stream":
        return partial(model.fit_transform, X)
    # One step of a loop that has seen all the other rows. The start is not what is timed.
    model.partial_fit(X[FEWEST_ROWS:] if is_ours else X[-FEWEST_ROWS:])
    return lambda: model.partial_fit(X[:FEWEST_ROWS]).transform(X[:FEWEST_ROWS])


def seconds(call: Callable[[], Any]) -> float:
    times: list[float] = []
    while sum(times) < SECONDS_PER_CALL:
        start = perf_counter()
        call()
        times.append(perf_counter() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--scale", type=float, default=1, help="a factor on the rows")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    losses = []
    for case in cases():
        if not all(word in str(case) for word in options.words):
            continue
        case.rows = max(int(options.scale * case.rows), 2 * FEWEST_ROWS)
        X = FORMS[case.form](curved(case.rows, case.cols))
        ours = seconds(call_of(case, X, is_ours=True))
        try:
            theirs = seconds(call_of(case, X, is_ours=False))
        except (AttributeError, RuntimeError, TypeError, ValueError):
            # scikit-learn lacks the estimator, or refuses this input.
            theirs = np.nan
        line = f"{case!s:80}{1e3 * ours:9.1f} ms{1e3 * theirs:9.1f} ms{theirs / ours:7.1f}x"
        print(line, flush=True)
        if ours > theirs:
            losses.append(line)
    print(f"\nSlower than scikit-learn in {len(losses)} cases", *losses, sep="\n")


if __name__ == "__main__":
    main()
