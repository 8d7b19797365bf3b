"""The values that an observation can take, with weights that turn a sum into an expectation.

A log-density does not say whether it is discrete, nor where it is meant to hold. So the usual
supports are tried, and the caller keeps one on which the probabilities add up.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logit

from courselib.inference.inputs import Array

# Maps values (a row for each node, a column for each distribution) to their log-densities.
LogDensities = Callable[[Array], Array]

INTERVALS = [
    (-math.inf, math.inf),
    (0, math.inf),
    (0, 1),
    (1, math.inf),
    (0, 2 * math.pi),
    (-math.pi, math.pi),
]
NEGLIGIBLE = 45  # in log units
MOST_VALUES = 2**23


class Outcomes(NamedTuple):
    """A row for each value, and a column for each distribution."""

    values: Array
    masses: Array

    @property
    def gap(self) -> float:
        """How far the total probability is from 1, at the worst."""
        return float(np.abs(self.masses.sum(axis=0) - 1).max())

    @property
    def add_up(self) -> bool:
        return self.gap < 1e-6


def candidates(log_densities: LogDensities, centres: Array, seen: Array) -> Iterator[Outcomes]:
    """The outcomes on each usual support that holds the values `seen`, if their total is finite.

    There is one distribution for each of the `centres`, a value that it can take.
    """
    least, most = seen.min(initial=math.inf), seen.max(initial=-math.inf)
    if (seen == np.round(seen)).all():
        for low, high in ((0, 1), (0, math.inf), (1, math.inf), (-math.inf, math.inf)):
            if low <= least and most <= high:
                found = _whole_numbers(log_densities, centres.round().clip(low, high), low, high)
                if found and found.add_up:
                    yield found
    for low, high in INTERVALS:
        holds = low <= least and most <= high
        if holds and (found := _interval(log_densities, centres, seen, low, high)):
            yield found


def _whole_numbers(
    log_densities: LogDensities, centres: Array, low: float, high: float
) -> Outcomes | None:
    """Ever more whole numbers around the centres, until the rest have no probability."""
    reach = 16
    while reach <= 2**18 and reach * len(centres) <= MOST_VALUES:
        first = np.maximum(centres - reach, low)
        values = first + np.arange(min(2 * reach, high - low) + 1)[:, None]
        heights = np.fmax(log_densities(values), -math.inf)
        found, faint = Outcomes(values, np.exp(heights)), heights.max(axis=0) - NEGLIGIBLE
        if found.masses.sum(axis=0).max() > 1 + 1e-6:
            return None
        tails_are_faint = (heights[-1] <= faint) & ((first == low) | (heights[0] <= faint))
        if high < math.inf or tails_are_faint.all():
            return found
        reach *= 4
    return None


def _interval(
    log_densities: LogDensities, centres: Array, seen: Array, low: float, high: float
) -> Outcomes | None:
    """The trapezoid rule in t, where the value, on a scale with no ends, is centre + sinh(t).

    That reaches into long tails, and for a smooth density each halving doubles the digits.
    """
    middle = np.nan_to_num(_without_ends(centres, low, high), nan=0, posinf=0, neginf=0)
    spread = _without_ends(seen[(low < seen) & (seen < high)], low, high)
    scale = ((float(spread.std()) if len(spread) > 1 else 0) or 1) / 20
    first, last, step, before = -32.0, 32.0, 1.0, None
    while (last - first) / step * len(centres) < MOST_VALUES and (last - first) / step < 5000:
        t = np.arange(first, last + step / 2, step)[:, None]
        values, log_slopes = _with_ends(middle + scale * np.sinh(t), low, high)
        inside = (low < values) & (values < high)
        values = np.where(inside, values, _with_ends(middle, low, high)[0])
        heights = log_densities(values) + log_slopes + np.log(step * scale * np.cosh(t))
        heights = np.where(inside, np.fmax(heights, -math.inf), -math.inf)
        tops = heights.max(axis=0)
        if not np.isfinite(tops).all() or step < 1e-14:
            return None
        if step == 1 and (heights[[0, -1]] - tops > -20).any():
            return None  # The tails do not die away.
        weights = np.exp(heights - tops)
        total = weights.sum(axis=0)
        # Two totals can agree by chance, but then the means of t do not.
        totals = np.array([tops + np.log(total), t[:, 0] @ weights / total / 10])
        if before is not None and np.abs(totals - before).max() < 1e-7 and step < 0.25:
            return Outcomes(values, np.exp(heights))
        wanted = np.flatnonzero((heights - tops > -NEGLIGIBLE).any(axis=1))
        first, last = t.item(wanted[0]) - step, t.item(wanted[-1]) + step
        step, before = step / 2, totals
    return None


def _without_ends(values: Array, low: float, high: float) -> Array:
    if math.isinf(high):
        return values if math.isinf(low) else np.log(values - low)
    return logit((values - low) / (high - low))


def _with_ends(u: Array, low: float, high: float) -> tuple[Array, Array]:
    """The inverse of `_without_ends`, and the log of its slope."""
    if math.isinf(high):
        return (u, np.zeros_like(u)) if math.isinf(low) else (low + np.exp(u), u)
    return low + (high - low) * expit(u), math.log(high - low) + log_expit(u) + log_expit(-u)
