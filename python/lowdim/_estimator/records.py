"""The core's options and models as plain data, by their lists of fields.

The classes themselves cannot be named in a pickle, since each instruction set has its own.
"""

import copyreg
from typing import Any

import numpy as np

from .._runtime.dispatch import core
from .pair_values import PairValues

#: The key under which a plain dict says which class it stands for.
KIND = "_record"
_RECORDS = {name: cls for name, cls in vars(core).items() if hasattr(cls, "_fields")}


def plain(value: Any) -> Any:
    """A record as nested dicts, whose arrays are views of it. Any other value stays as it is."""
    name = type(value).__name__
    if isinstance(value, PairValues):
        return {KIND: name} | vars(value)
    if type(value) is not _RECORDS.get(name):
        return value
    return {KIND: name} | {field: plain(getattr(value, field)) for field in value._fields}


def revived(value: Any) -> Any:
    """The reverse of `plain`. A field that is missing takes its default."""
    if not (isinstance(value, dict) and KIND in value):
        return value
    cls = PairValues if value[KIND] == PairValues.__name__ else _RECORDS[value[KIND]]
    return cls(**{field: revived(item) for field, item in value.items() if field != KIND})


def _size(record: Any) -> int:
    values = (getattr(record, field) for field in record._fields)
    return sum(value.nbytes for value in values if isinstance(value, np.ndarray))


# Dask sends records between its workers, and plans their memory by these sizes.
for _cls in _RECORDS.values():
    copyreg.pickle(_cls, lambda record: (revived, (plain(record),)))
    _cls.__sizeof__ = _size
