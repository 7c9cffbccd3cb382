"""The format in which estimators are pickled, and opening those of earlier ones."""

import sys
from importlib import import_module

from . import migrations
from .records import plain, revived
from .types import Fields

#: Raise this when the stored state changes, and add a step to `_MIGRATIONS`.
FORMAT_VERSION = 8
_MIGRATIONS = {
    1: migrations.to_format_2,
    2: migrations.to_format_3,
    3: migrations.to_format_4,
    4: migrations.to_format_5,
    5: migrations.to_format_6,
    6: migrations.to_format_7,
    7: migrations.to_format_8,
}

#: Pickles name a class, or a step of a Dask graph, by the module that it was in at the time.
_MOVED_MODULES = {
    "_base": "_estimator.embedder",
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


def to_state(attributes: Fields) -> Fields:
    state = {name: plain(value) for name, value in attributes.items()}
    return state | {"_lowdim_format": FORMAT_VERSION}


def from_state(state: Fields, owner: str) -> Fields:
    """The attributes from a stored state of any format so far."""
    state = dict(state)
    stored = state.pop("_lowdim_format")
    if stored > FORMAT_VERSION:
        raise ValueError(
            f"This {owner} was stored in format {stored}, but this release of lowdim reads formats "
            f"up to {FORMAT_VERSION}. Upgrade lowdim."
        )
    for version in range(stored, FORMAT_VERSION):
        state = _MIGRATIONS[version](state)
    return {name: revived(value) for name, value in state.items()}
