"""Puts lowdim's classes and functions in the place of others', in joblib's workers too."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

import joblib
import sklearn.decomposition
import sklearn.manifold
import sklearn.neighbors
from joblib.parallel import BACKENDS

from . import decomposition, manifold, neighbors
from ._runtime.on_import import cancel_on_import, on_import

#: For each name that scikit-learn has too: its module there, and lowdim's counterpart.
_COUNTERPARTS = {
    name: (theirs, getattr(ours, name))
    for theirs, ours in ((sklearn.decomposition, decomposition), (sklearn.manifold, manifold))
    for name in ours.__all__
    if name not in ("LLE", "DiffusionMap", "UMAP")
} | {"KNeighborsTransformer": (sklearn.neighbors, neighbors.KNeighborsTransformer)}
#: All that can be replaced. umap-learn's class is replaced only when it is named.
NAMES = (*_COUNTERPARTS, "UMAP")
#: UMAP's is None until the program imports umap-learn, which takes seconds.
_originals: dict[str, object] = {}
_PlainBackend: Any = BACKENDS.get("loky", object)


def _start_worker(names: list[str], initializer: Callable[..., Any] | None, arguments: Any) -> None:
    patch_sklearn(names)
    if initializer:
        initializer(*arguments)


class _PatchingBackend(_PlainBackend):
    """joblib's processes are new interpreters. It replaces them whenever these arguments change."""

    def configure(self, *arguments: Any, **options: Any) -> Any:
        given = getattr(self, "backend_kwargs", {}) | options
        start = (sorted(_originals), given.get("initializer"), given.get("initargs", ()))
        options |= {"initializer": _start_worker, "initargs": start}
        return super().configure(*arguments, **options)


def _chosen(names: tuple[str | Iterable[str], ...]) -> list[str]:
    chosen = [name for given in names for name in ([given] if isinstance(given, str) else given)]
    for name in chosen:
        if name not in NAMES:
            raise ValueError(f"lowdim cannot replace {name!r}. It has {', '.join(NAMES)}.")
    return chosen


def _update_joblib() -> None:
    # It has no processes on a system without semaphores.
    if "loky" in BACKENDS:
        joblib.register_parallel_backend("loky", _PatchingBackend if _originals else _PlainBackend)


def _patch_umap(module: Any) -> None:
    if _originals["UMAP"] is None and hasattr(module, "UMAP"):
        _originals["UMAP"] = module.UMAP
        module.UMAP = manifold.UMAP


def _patch(name: str) -> None:
    if name == "UMAP":
        _originals.setdefault(name, None)
        on_import("umap", _patch_umap)
        return
    module, ours = _COUNTERPARTS[name]
    if hasattr(module, name):
        _originals.setdefault(name, getattr(module, name))
        setattr(module, name, ours)


def _unpatch(name: str) -> None:
    original = _originals.pop(name)
    if name != "UMAP":
        setattr(_COUNTERPARTS[name][0], name, original)
    elif original is None:
        cancel_on_import("umap")
    else:
        setattr(sys.modules["umap"], name, original)


def patch_sklearn(*names: str | Iterable[str]) -> None:
    """Make scikit-learn's modules hand out lowdim's counterparts of their classes and functions.

    With `names`, such as ``"PCA", "TSNE"`` or a list of them, only those. ``"UMAP"`` replaces
    ``umap.UMAP``, and has to be named. The change reaches the processes that joblib starts. Names
    that were imported before the call keep their meaning.
    """
    for name in _chosen(names or (_COUNTERPARTS,)):
        _patch(name)
    _update_joblib()


def unpatch_sklearn(*names: str | Iterable[str]) -> None:
    """Undo `patch_sklearn`, for all the names or for some."""
    for name in _chosen(names or (NAMES,)):
        if name in _originals:
            _unpatch(name)
    _update_joblib()
