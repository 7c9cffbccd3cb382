"""The counts that the single-cell examples run on: those of the command line, or simulated ones."""

import argparse
from typing import Any

import numpy as np
import scipy.sparse as sp


def simulate() -> tuple[Any, Any]:
    """Six cell types, each with genes of its own turned up."""
    rng = np.random.default_rng(0)
    types = rng.choice(6, 2000, p=[0.3, 0.25, 0.2, 0.12, 0.08, 0.05])
    rates = rng.gamma(0.3, 0.5, 1500) * np.where(rng.random((6, 1500)) < 0.04, 5, 1)
    counts = rng.poisson(rates[types] * rng.lognormal(0, 0.3, (2000, 1)))
    return sp.csr_array(counts), np.char.add("type ", types.astype(str))


def counts_and_types(description: str | None) -> tuple[Any, Any]:
    """The types are None if they are not known."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "counts", nargs="?", help="cells x genes, from scipy.sparse.save_npz; by default simulated"
    )
    parser.add_argument("labels", nargs="?", help="an .npz file with each cell's type in y")
    args = parser.parse_args()
    counts, types = (sp.load_npz(args.counts).tocsr(), None) if args.counts else simulate()
    return counts, np.load(args.labels)["y"] if args.labels else types
