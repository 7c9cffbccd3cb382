"""The data that the benchmarks run on."""

import argparse
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn import datasets

Array = NDArray[Any]

DESCRIPTIONS = {
    "roll": "a noisy Swiss roll, 3 columns",
    "clusters": "ten curved clusters, 50 columns",
    "counts": "sparse log counts of ten cell types, 10,000 columns",
    "crystal": "atoms of a warm face-centred cubic crystal, 3 columns",
    "symmetric": "a random symmetric matrix",
    "digits": "scikit-learn's bundled digits, 1,797 x 64",
    "faces": "Olivetti faces, 400 x 4,096 (olivetti.npz)",
    "mnist": "MNIST, 70,000 x 784 (mnist.npz)",
    "mnist50": "MNIST on its first 50 principal components; past 70,000 rows, shifted copies",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    names = "; ".join(f"{name}: {text}" for name, text in DESCRIPTIONS.items())
    parser.add_argument(
        "--data",
        choices=DESCRIPTIONS,
        metavar="NAME",
        help=f"by default, generated data that suits the case. {names}",
    )
    parser.add_argument(
        "--data-dir",
        type=Path,
        help="a folder of .npz files whose X holds bytes; without it, real data is downloaded",
    )


@cache
def _images(name: str, folder: Path | None) -> Array:
    if folder:
        return np.load(folder / f"{name}.npz")["X"]
    if name == "olivetti":
        return np.rint(datasets.fetch_olivetti_faces().data * 242).astype(np.uint8)
    return datasets.fetch_openml("mnist_784", version=1, as_frame=False).data.astype(np.uint8)


def _mnist_scores(n: int, folder: Path | None) -> Array:
    images = _images("mnist", folder)
    axes = np.linalg.eigh(np.cov(images, rowvar=False))[1][:, :-51:-1]
    mean = images.mean(0)
    shifts = sorted(np.ndindex(5, 5), key=lambda s: (s[0] - 2) ** 2 + (s[1] - 2) ** 2)
    copies = (
        np.roll(images.reshape(-1, 28, 28), (down - 2, across - 2), (1, 2))
        for down, across in shifts[: -(-n // len(images))]
    )
    return np.vstack([(copy.reshape(len(copy), -1) - mean) @ axes / 255 for copy in copies])


def _clusters(n: int, rng: np.random.Generator) -> Array:
    latent = rng.normal(size=(n, 8)) + rng.normal(size=(10, 8))[rng.integers(0, 10, n)] * 1.5
    return np.tanh(latent @ rng.normal(size=(8, 50)) / 4) + 0.05 * rng.normal(size=(n, 50))


def _counts(n: int, rng: np.random.Generator) -> Any:
    rates = rng.gamma(0.15, 0.4, 10_000) * rng.lognormal(0, 0.5, (10, 10_000))
    blocks = np.array_split(rng.integers(0, 10, n), -(-n // 500))
    return sp.vstack([sp.csr_array(np.log1p(rng.poisson(rates[types]))) for types in blocks])


def _crystal(n: int, rng: np.random.Generator) -> Array:
    sites = np.indices([int(np.ceil((2 * n) ** (1 / 3))) + 1] * 3).reshape(3, -1).T
    return 1.8 * sites[sites.sum(1) % 2 == 0][:n] + 0.05 * rng.normal(size=(n, 3))


def load(name: str, n: int, folder: Path | None) -> Array:
    """The first `n` rows, or all of them if there are fewer."""
    rng = np.random.default_rng(0)
    if name == "counts":
        return _counts(n, rng)
    makers = {
        "roll": lambda: datasets.make_swiss_roll(n, noise=0.2, random_state=42)[0],
        "clusters": lambda: _clusters(n, rng),
        "crystal": lambda: _crystal(n, rng),
        "symmetric": lambda: (A := rng.normal(size=(n, n))) + A.T,
        "digits": lambda: datasets.load_digits().data / 16,
        "faces": lambda: _images("olivetti", folder) / 242,
        "mnist": lambda: _images("mnist", folder)[:n] / 255,
        "mnist50": lambda: _mnist_scores(n, folder),
    }
    return np.ascontiguousarray(makers[name]()[:n])  # type: ignore[no-untyped-call]
