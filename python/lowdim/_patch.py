"""Puts lowdim's classes and functions in the place of scikit-learn's."""

from importlib import import_module
from types import ModuleType

from . import decomposition, manifold

_originals: dict[tuple[ModuleType, str], object] = {}


def patch_sklearn() -> None:
    """Make ``sklearn.decomposition`` and ``sklearn.manifold`` hand out lowdim's counterparts.

    Names that were imported from them before the call keep their meaning.
    """
    pairs = {
        import_module("sklearn.decomposition"): decomposition,
        import_module("sklearn.manifold"): manifold,
    }
    for theirs, ours in pairs.items():
        for name in ours.__all__:
            if hasattr(theirs, name):
                _originals.setdefault((theirs, name), getattr(theirs, name))
                setattr(theirs, name, getattr(ours, name))


def unpatch_sklearn() -> None:
    """Undo `patch_sklearn`."""
    while _originals:
        (module, name), original = _originals.popitem()
        setattr(module, name, original)
