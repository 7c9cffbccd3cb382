"""Acts on a module when a program imports it, without importing it for programs that do not."""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

Action = Callable[[ModuleType], None]


class _Watcher:
    """The finder of one module, and then its loader. It leaves both jobs to the usual ones."""

    def __init__(self, name: str, action: Action) -> None:
        self.name = name
        self._action = action
        self._is_finding = False
        self._loader: Any = None

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != self.name or self._is_finding:
            return None
        self._is_finding = True
        try:
            spec = find_spec(name)
        finally:
            self._is_finding = False
        if spec and spec.loader:
            self._loader = spec.loader
            spec.loader = self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return self._loader.create_module(spec)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        cancel_on_import(self.name)
        self._action(module)


def on_import(name: str, action: Action) -> None:
    """Calls `action` with the module: now if it has been imported, and else once it is."""
    cancel_on_import(name)
    if module := sys.modules.get(name):
        action(module)
    else:
        sys.meta_path.insert(0, _Watcher(name, action))


def cancel_on_import(name: str) -> None:
    sys.meta_path[:] = [f for f in sys.meta_path if not (type(f) is _Watcher and f.name == name)]
