"""Checks of single parameters. Those that depend on the data are the core's."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .types import Seed


class InvalidParameterError(ValueError, TypeError):
    """A parameter has the wrong type or value. Like scikit-learn's, it is both kinds of error."""


@dataclass(frozen=True)
class Rule:
    description: str
    accepts: Callable[[Any], bool]

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(
            f"{self.description} or {other.description}",
            lambda value: self.accepts(value) or other.accepts(value),
        )

    def check(self, name: str, value: Any, owner: str = "") -> None:
        if not self.accepts(value):
            where = f" of {owner}" if owner else ""
            raise InvalidParameterError(
                f"The {name!r} parameter{where} must be {self.description}. Got {value!r} instead."
            )


def _is(kind: type, value: Any) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def whole(least: int) -> Rule:
    return Rule(
        f"an integer of at least {least}", lambda v: _is(Integral, v) and least <= v < 2**63
    )


def at_least(least: float) -> Rule:
    return Rule(
        f"a finite number of at least {least}", lambda v: _is(Real, v) and least <= v < math.inf
    )


def between(low: float, high: float) -> Rule:
    return Rule(f"a number from {low} to {high}", lambda v: _is(Real, v) and low <= v <= high)


def one_of(*names: str) -> Rule:
    return Rule(
        f"one of {', '.join(map(repr, names))}", lambda v: isinstance(v, str) and v in names
    )


NONE = Rule("None", lambda v: v is None)
FLAG = Rule("True or False", lambda v: isinstance(v, bool | np.bool_))
FINITE = Rule("a finite number", lambda v: _is(Real, v) and math.isfinite(v))
POSITIVE = Rule("a finite number above 0", lambda v: _is(Real, v) and 0 < v < math.inf)
FRACTION = Rule("a number strictly between 0 and 1", lambda v: _is(Real, v) and 0 < v < 1)
FUNCTION = Rule("a function", callable)
KEYWORDS = Rule("a dict", lambda v: isinstance(v, dict)) | NONE
VERBOSE = whole(0) | FLAG
N_JOBS = Rule("a non-zero integer", lambda v: _is(Integral, v) and v != 0) | NONE
RADIUS = between(0, math.inf)
NEIGHBORS_ALGORITHM = one_of("auto", "brute", "kd_tree", "ball_tree")
NEIGHBOR_SEARCH = one_of("exact", "approximate")
SEED = (
    Rule("an integer from 0 to 2**32 - 1", lambda v: _is(Integral, v) and 0 <= v < 2**32)
    | Rule("a RandomState", lambda v: isinstance(v, np.random.RandomState))
    | NONE
)


def draw_seed(random_state: Seed) -> int:
    """A seed for the core. Call it only where randomness is used: None draws from NumPy's."""
    SEED.check("random_state", random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))
