"""The formats in which estimators are pickled, and the steps from each to the next."""

import numpy as np

from ._types import Fields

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
