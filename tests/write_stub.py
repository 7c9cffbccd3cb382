"""Writes python/lowdim/_core.pyi from the compiled module's lists of fields and its signatures."""

import re
import subprocess
import sys

from helpers import ROOT
from lowdim._runtime.dispatch import core

STUB = ROOT / "python/lowdim/_core.pyi"
HEAD = """\
# The interface of each compiled `_core_<instruction set>` module. tests/write_stub.py writes it.
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ._estimator.types import Array, Context, Matrix
"""
#: From pybind11's annotations, which differ between its releases, to the package's own.
SPELLINGS = {
    r"lowdim\._core_\w+\.": "",
    r'typing\.Annotated\[numpy.*?"\]|numpy\.ndarray': "Array",
    r"typing\.SupportsInt( \| typing\.SupportsIndex)?": "int",
    r"typing\.SupportsFloat( \| typing\.SupportsIndex)?": "float",
    r"collections\.abc\.Callable": "Callable[..., Any]",
    r"self: \w+": "self",
}


def signature(function):
    text = function.__doc__.splitlines()[0]
    for pattern, spelling in SPELLINGS.items():
        text = re.sub(pattern, spelling, text)
    return f"def {text}: ..."


def record(name, cls):
    lines = [f"{field}: {kind} = ..." for field, kind in cls._fields.items()]
    lines.append(f"def replace(self, **fields: Any) -> {name}: ...")
    methods = [method for method in vars(cls) if method[0] != "_" and method != "replace"]
    lines += [signature(getattr(cls, method)) for method in methods if method not in cls._fields]
    return "\n    ".join([f"@dataclass(frozen=True, kw_only=True)\nclass {name}:", *lines])


def stub():
    parts = [HEAD]
    for name, value in vars(core).items():
        if hasattr(value, "_fields"):
            parts.append(record(name, value))
        elif callable(value):
            parts.append(signature(value))
        elif name[0] != "_":
            parts.append(f"{name}: {type(value).__name__}")
    return "\n".join(parts) + "\n"


if __name__ == "__main__":
    STUB.write_text(stub())
    subprocess.run([sys.executable, "-m", "ruff", "format", STUB], check=True)
