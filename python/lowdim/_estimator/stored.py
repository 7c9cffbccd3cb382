"""The formats in which estimators are pickled, and the steps from each to the next."""

import sys
from importlib import import_module

import numpy as np

from .types import Fields

#: Raise this when the stored state changes, and add a step to `_MIGRATIONS`.
FORMAT_VERSION = 2


def _to_format_2(state: Fields) -> Fields:
    if "eigenvalues" in state.get("_model", ()):
        # A landmark fit's centring is within its kernel means.
        state["_model"] = state["_model"] | {"offsets": np.empty(0)}
    if summary := state.get("_summary"):
        state["_summary"] = summary | {
            "n_components": state["n_components"],
            "adapts": summary["form"] != "low_rank",
            "rounding": float(np.finfo(state["_precision"].dtype).eps / 2),
            "mean_remainder": np.zeros(len(summary["mean"])),
        }
    return state


_MIGRATIONS = {1: _to_format_2}


def current(state: Fields, owner: str) -> Fields:
    """A stored state, in today's format."""
    state = dict(state)
    stored = state.pop("_lowdim_format")
    if stored > FORMAT_VERSION:
        raise ValueError(
            f"This {owner} was stored in format {stored}, but this release of lowdim reads formats "
            f"up to {FORMAT_VERSION}. Upgrade lowdim."
        )
    for version in range(stored, FORMAT_VERSION):
        state = _MIGRATIONS[version](state)
    return state


#: Pickles name a class, or a step of a Dask graph, by the module that it was in at the time.
_MOVED_MODULES = {
    "_base": "_estimator.base",
    "_dask": "_estimator.dask",
    "_pca": "decomposition._pca",
    "_incremental_pca": "decomposition._incremental_pca",
    "_kernel_pca": "decomposition._kernel_pca",
    "_linear_model": "decomposition._linear_model",
    "_classical_mds": "manifold._classical_mds",
    "_isomap": "manifold._isomap",
    "_lle": "manifold._lle",
    "_mds": "manifold._mds",
    "_tsne": "manifold._tsne",
    "_local_pca": "neighbors._local_pca",
}


def register_moved_modules() -> None:
    for old, new in _MOVED_MODULES.items():
        sys.modules[f"lowdim.{old}"] = import_module(f"lowdim.{new}")
