"""An estimator derives from its scikit-learn twin for `isinstance` alone."""

from inspect import isfunction
from typing import NoReturn

_PACKAGES = ("sklearn.decomposition", "sklearn.manifold", "sklearn.neighbors")


class _Absent:
    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, estimator: object, owner: type) -> NoReturn:
        raise AttributeError(f"lowdim's {owner.__name__} has no {self._name}")


def hide_inherited_numerics(cls: type) -> None:
    """Leaves `cls` no method of a twin's, so that none can run on lowdim's state."""
    for twin in cls.__mro__:
        if not twin.__module__.startswith(_PACKAGES):
            continue
        for name, value in vars(twin).items():
            if (
                isfunction(value)
                and not name.startswith("__")
                and getattr(cls, name, None) is value
            ):
                setattr(cls, name, _Absent(name))
