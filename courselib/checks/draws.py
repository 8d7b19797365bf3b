"""Random inputs for hidden cases, which reach every part of a range.

Code that is only rarely wrong is mostly wrong near an end of some range, where a uniform draw
seldom lands. So each draw here lands at either end about one time in seven.
"""

import math
from typing import Any

import numpy as np

OVERHANG = 0.2  # how far past each end a draw may fall, as a share of the range, to be put back
LARGEST_WHOLE = 999_999  # the squares of thousands of these still add up in 64 bits


def either(rng: np.random.Generator, *options: Any) -> Any:
    """One of the options, with its type unchanged."""
    return options[rng.integers(len(options))]


def across(rng: np.random.Generator, low: float, high: float) -> float:
    """A number from `low` to `high`, evenly spread."""
    return _short(low + (high - low) * _place(rng), low, high)


def magnitude(rng: np.random.Generator, low: float, high: float) -> float:
    """A positive number from `low` to `high`, evenly spread on the log scale."""
    return _short(low * (high / low) ** _place(rng), low, high)


def count(rng: np.random.Generator, low: int, high: int) -> int:
    """A whole number from `low` to `high`, of which the small ones are the most common."""
    place = rng.uniform(-OVERHANG, 1 + OVERHANG)
    return low + min(max(int((high - low + 2) ** place) - 1, 0), high - low)


def positives(
    rng: np.random.Generator, n: int, low: float, high: float, *, varied: bool = False
) -> np.ndarray:
    """A sample from `low` to `high`, of any level, spread and skew.

    It may be of whole numbers, hold ties or be sorted. If `varied`, it spans 0.1% or more.
    """
    if varied and (n < 2 or high < 1.01 * low):
        raise ValueError("A varied sample needs two values, and a range for them to differ in.")
    while True:
        whole = low <= 1 and high >= 10 and rng.random() < 1 / 4
        least, most = (1, min(int(high), LARGEST_WHOLE)) if whole else (low, high)
        room = math.log(most / least)
        width = room * magnitude(rng, 1e-3, 1) ** either(rng, 1, 1 / 2)
        places = rng.random(n) ** either(rng, 1, 1, 4, 1 / 4)
        x = least * np.exp((room - width) * _place(rng) + width * places)
        if whole:
            x = np.rint(x).astype(int)
        if rng.random() < 1 / 4:
            x = rng.choice(x[: n // 3 + 2], n)
        if rng.random() < 1 / 4:
            x = np.sort(x)[:: either(rng, 1, -1)].copy()
        if not varied or x.max() >= 1.001 * x.min():
            return x


def flags(rng: np.random.Generator, n: int, ones: int = 0, zeros: int = 0) -> np.ndarray:
    """`n` ones and zeros in any proportion and order, with at least so many of each."""
    free = n - ones - zeros
    few = count(rng, 0, free)
    return (rng.permutation(n) < ones + either(rng, few, free - few)).astype(int)


def _place(rng: np.random.Generator) -> float:
    """From 0 to 1. It stops just short of an end, where a round number could hide a fault."""
    margin = rng.uniform(0, 0.01)
    return min(max(rng.uniform(-OVERHANG, 1 + OVERHANG), margin), 1 - margin)


def _short(value: float, low: float, high: float) -> float:
    """With few enough digits for a student to retype it."""
    return float(min(max(float(f"{value:.4g}"), low), high))
