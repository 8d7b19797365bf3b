"""Where a maximisation ended, and whether that is a maximum."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from courselib.inference.inputs import Array, UndefinedError

Params = Mapping[str, Any]
Bounds = Mapping[str, tuple[float, float]]


def lows_and_highs(bounds: Bounds) -> Array:
    """The lower bounds in one row, and the upper in another."""
    return np.array(list(bounds.values())).T


def ordinary_points(bounds: Bounds, shares: Array) -> Array:
    """Points that lie these shares of the way along a short stretch inside the bounds."""
    low, high = lows_and_highs(bounds)
    first = np.where(low > -np.inf, low, np.minimum(high - 1, 0))
    return first + shares * np.minimum(high - first, 1)


class Cause(Enum):
    """Why there is no MLE."""

    UNBOUNDED = auto()
    LEVELS_OFF = auto()
    NOT_IDENTIFIED = auto()
    IMPOSSIBLE = auto()


class NoMaximum(NamedTuple):
    """The cause, and what to tell the user of it."""

    cause: Cause
    message: str


class Estimate(dict[str, float]):
    """Parameter values that a maximisation ended at, with what it learnt on the way."""

    # The bounds that the data put on a parameter, where these are tighter than the model's.
    support: Bounds = MappingProxyType({})
    # Set if these values only approach the supremum, or are one of many that reach it.
    no_maximum: NoMaximum | None = None
    # Digits that rounding the parameters would lose, in a form that the model chooses.
    unrounded: Any = None
    # What rounding took from a parameter, which counts when it is near 1e9 and so is the null.
    remainder: Params = MappingProxyType({})

    # What a numerical search leaves: the log-likelihood here; for the parameters that it
    # moved, steps that suit their derivatives; and the lower local maxima.
    loglik: float | None = None
    steps: Mapping[tuple[str, ...], Array] = MappingProxyType({})
    steps_are_precise = False
    other_maxima: Sequence["Estimate"] = ()

    def minus(self, name: str, value: float) -> float:
        """estimate - value."""
        return self[name] - value + self.remainder.get(name, 0.0) if self[name] != value else 0.0

    def limits(self, bounds: Bounds) -> Bounds:
        """The model's bounds, tightened to the support."""
        return {**bounds, **self.support}

    def fails_by(self, *causes: Cause) -> bool:
        return self.no_maximum is not None and self.no_maximum.cause in causes

    def refuse(self, *causes: Cause) -> None:
        """Raise if there is no maximum for one of these causes."""
        if self.fails_by(*causes):
            self.require_maximum()

    def require_maximum(self) -> None:
        if self.no_maximum is not None:
            raise UndefinedError(self.no_maximum.message)


UNBOUNDED = NoMaximum(
    Cause.UNBOUNDED,
    "The MLE does not exist: the likelihood is unbounded, as when all observations are equal "
    "and their spread is estimated. Hold a parameter with fixed=, or use map_estimate.",
)
LEVELS_OFF = NoMaximum(
    Cause.LEVELS_OFF,
    "The MLE does not exist or is not unique: the likelihood levels off without a peak, so the "
    "search did not converge. Hold a parameter with fixed=, or use lr_test or map_estimate.",
)


def not_identified(names: Sequence[str]) -> NoMaximum:
    if len(names) == 1:
        finding = f"The parameter {names[0]} is not identified: it can change"
    else:
        finding = f"The parameters {', '.join(names)} are not identified: they can change together"
    return NoMaximum(
        Cause.NOT_IDENTIFIED,
        f"{finding} without changing the likelihood of any observation. Write the model with "
        "fewer parameters, or hold one with fixed=.",
    )
