"""The limit of a function as its argument shrinks to nothing."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from courselib.inference.inputs import Array

# Distances from a bound, from the furthest that could matter. Powers of two would hide rounding.
DISTANCES = 8.3 ** np.arange(13, -24, -1)


def extrapolate(estimates: Array, order: int) -> tuple[Array, float]:
    """The limit of estimates made with steps h, h/2, h/4, ..., and its error (Richardson).

    The error of an estimate must be a power series in h ** order.
    """
    best, error = estimates[0], math.inf
    for j in range(1, min(len(estimates), 7)):
        coarser, finer = estimates[:-1], estimates[1:]
        estimates = finer + (finer - coarser) / (2 ** (order * j) - 1)
        changes = np.abs(estimates - coarser).reshape(len(estimates), -1).max(axis=1)
        least = np.fmin(changes, math.inf).argmin()
        if changes[least] < error:
            best, error = estimates[least], float(changes[least])
    return best, error


def limit_at_bound(
    function: Callable[[Array], Array], theta: Array, inward: Array, room: float
) -> float:
    """The value that a function approaches from inside its bounds; NaN if that cannot be told.

    Very near a bound many formulas give only rounding error, as Gamma(x + 1/a) / Gamma(1/a) does
    near a = 0. Then the limit is extrapolated from where the values were still settling.
    """

    def at(distances: Array) -> Array:
        return function(theta + inward * distances[:, None])

    ulp = np.spacing(np.abs(theta[inward != 0]).max())
    closest = np.maximum(ulp * np.array([64, 16, 4]), [1e-100, 1e-120, 1e-140])
    distances = np.r_[DISTANCES[(8 * closest[0] < DISTANCES) & (room > DISTANCES)], closest]
    values = at(distances)
    for settled in _where_it_settles(values):
        if _then_turns_to_noise(at, distances, values, settled):
            steps = distances[settled] * 2.0 ** np.arange(20, 0, -1)
            return _steadiest_limit(at(steps[steps < room]))
    near, nearer, nearest = values[-3:]
    if abs(nearest - nearer) < 1e-2:
        if (np.diff(np.isfinite(values).astype(int)) < 0).any() and values[-4] == nearest:
            return -math.inf  # It underflowed on the way, and what came after is only rounding.
        return round(nearest, 100) + 0.0
    if nearest - nearer > (nearer - near) / 2 > 0:
        return math.inf
    return math.nan if math.isnan(nearest) else -math.inf


def _steadiest_limit(values: Array) -> float:
    """Richardson's limit, from where three in a row agree best. Two can agree by accident."""
    for j in range(1, min(len(values) - 2, 5)):
        values = values[1:] + (values[1:] - values[:-1]) / (2**j - 1)
    changes = np.fmin(np.abs(np.diff(values)), math.inf)
    return float(values[1 + (changes[:-1] + changes[1:]).argmin()]) if len(values) > 2 else math.nan


def _where_it_settles(values: Array) -> Iterator[int]:
    """The end of each run of changes that shrink to almost nothing."""
    changes, run = np.abs(np.diff(values)).tolist(), 0
    for j in range(1, len(changes)):
        shrinks = changes[j] < changes[j - 1] / 2 < math.inf
        if not shrinks and run >= 2 and changes[j - 1] < 0.5 + 1e-3 * abs(values[j]):
            yield j
        run = run + 1 if shrinks else 0


def _then_turns_to_noise(
    at: Callable[[Array], Array], distances: Array, values: Array, settled: int
) -> bool:
    """Whether values that had settled move off again, and not smoothly."""
    moved = np.abs(values - values[settled])
    departures = settled + np.flatnonzero(~(moved[settled:] < 1e-4 + 1e-9 * abs(values[settled])))
    if not len(departures):
        return False
    first = departures[0]
    # Two values can be equal by lying on each side of a peak, but not three.
    calm = max(moved[first - 1], moved[settled - 1], 1e-7)
    if moved[settled - 2] < 0.1 and not moved[first] < 1e5 * calm:
        return True
    nearby = at(distances[first] * 1.021 ** np.arange(8))
    wobble = np.abs(np.diff(nearby, 4)).max()
    return bool(1e-3 * np.ptp(np.r_[nearby, values[settled]]) < wobble < 1e3)
