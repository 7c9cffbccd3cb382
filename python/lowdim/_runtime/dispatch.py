"""Loads the best copy of the compiled core that this processor can run."""

import os
import warnings
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

import joblib

from .affinity import unbound

LEVELS = ("baseline", "avx2", "avx512")


def usable_levels() -> list[str]:
    """The instruction sets that were built and are supported here, worst first."""
    supported = LEVELS[: import_module("lowdim._cpu").level + 1]
    return [level for level in supported if find_spec(f"lowdim._core_{level}")]


def _choose_level() -> str:
    usable = usable_levels()
    if not usable:
        raise ImportError("This build of lowdim has no module that this processor can run.")
    level = os.environ.get("LOWDIM_ISA") or usable[-1]
    if level not in usable:
        raise ImportError(f"LOWDIM_ISA is {level!r}, but the choices here are {usable}.")
    return level


instruction_set = _choose_level()

# Its OpenMP runtime loads first, so that ours does not leave it a bound thread to start from.
import_module("sklearn")

with unbound():
    #: The affinity mask and a container's quota, which is read from files.
    allowed_cpus: int = joblib.cpu_count()
    if TYPE_CHECKING:
        from .. import _core as core
    else:
        core = import_module(f"lowdim._core_{instruction_set}")
    # LLVM's runtime counts the processors at its first call.
    core.default_threads()

# pip hides what the build says.
if not core.has_openmp and allowed_cpus > 1:
    warnings.warn(
        "lowdim was built without OpenMP, and runs on one thread. Get it with "
        "`brew install libomp` on macOS, or `apt install libomp-dev` for Clang, and install lowdim "
        "again with `--no-cache-dir`.",
        stacklevel=1,
    )

if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=core.before_fork, after_in_child=core.after_fork_in_child)

__all__ = ["allowed_cpus", "core", "instruction_set", "usable_levels"]
