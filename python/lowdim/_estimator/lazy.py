"""Fitted attributes that take work to read, so that listing or showing a model must not."""

from collections.abc import Callable
from typing import Any


class Lazy:
    """Computed when read, unless a value has been assigned."""

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, estimator: Any, owner: type | None = None) -> Any:
        return self if estimator is None else self._compute(estimator)


class ReadOnly(Lazy):
    """One that only shows the model, which would not follow a new value."""

    def __set__(self, estimator: Any, value: Any) -> None:
        raise AttributeError(f"{self._name} is made from the fitted model, and cannot be set.")
