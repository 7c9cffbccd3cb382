"""Puts lowdim's classes and functions in the place of scikit-learn's, in joblib's workers too."""

from collections.abc import Callable, Iterable
from typing import Any

import joblib
import sklearn.decomposition
import sklearn.manifold
import sklearn.neighbors
from joblib.parallel import BACKENDS

from . import decomposition, manifold, neighbors

#: For each name that scikit-learn has too: its module there, and lowdim's counterpart.
_COUNTERPARTS = {
    name: (theirs, getattr(ours, name))
    for theirs, ours in ((sklearn.decomposition, decomposition), (sklearn.manifold, manifold))
    for name in ours.__all__
    if name not in ("LLE", "DiffusionMap")
} | {"KNeighborsTransformer": (sklearn.neighbors, neighbors.KNeighborsTransformer)}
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
    if not names:
        return list(_COUNTERPARTS)
    chosen = [name for given in names for name in ([given] if isinstance(given, str) else given)]
    for name in chosen:
        if name not in _COUNTERPARTS:
            raise ValueError(f"lowdim cannot replace {name!r}. It has {', '.join(_COUNTERPARTS)}.")
    return chosen


def _update_joblib() -> None:
    # It has no processes on a system without semaphores.
    if "loky" in BACKENDS:
        joblib.register_parallel_backend("loky", _PatchingBackend if _originals else _PlainBackend)


def patch_sklearn(*names: str | Iterable[str]) -> None:
    """Make scikit-learn's modules hand out lowdim's counterparts of their classes and functions.

    With `names`, such as ``"PCA", "TSNE"`` or a list of them, only those. The change reaches the
    processes that joblib starts. Names that were imported before the call keep their meaning.
    """
    for name in _chosen(names):
        module, ours = _COUNTERPARTS[name]
        if hasattr(module, name):
            _originals.setdefault(name, getattr(module, name))
            setattr(module, name, ours)
    _update_joblib()


def unpatch_sklearn(*names: str | Iterable[str]) -> None:
    """Undo `patch_sklearn`, for all the names or for some."""
    for name in _chosen(names):
        if name in _originals:
            setattr(_COUNTERPARTS[name][0], name, _originals.pop(name))
    _update_joblib()
