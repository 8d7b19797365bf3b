"""Find where a deviance is below a cut: the ends of a profile-likelihood interval."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from courselib.inference.numerical.surface import find_step


def pieces(
    deviance: Callable[[float], float],
    cut: float,
    peaks: Sequence[float],
    bounds: tuple[float, float],
    step: float | None,
) -> list[tuple[float, float]]:
    """The intervals on which the deviance is below the cut, given its local minima there."""
    deviance, peaks = cache(deviance), sorted(set(peaks))
    low = crossing(deviance, cut, peaks[0], bounds[0], step)
    high = crossing(deviance, cut, peaks[-1], bounds[1], step)
    if math.isinf(high - low) and len(peaks) == 1:
        # An endless set may have a gap, or come back from the other side, as a ratio's does.
        beyond = [_beyond_gap(deviance, cut, peaks[0], bound, step) for bound in bounds]
        if more := [value for value in beyond if value is not None]:
            return pieces(deviance, cut, [*peaks, *more], bounds, step)
    ends = [low]
    for left, right in pairwise(peaks):
        if (gap := _gap(deviance, cut, left, right)) is not None:
            ends += [_root(deviance, cut, each, gap, abs(each - gap)) for each in (left, right)]
    ends.append(high)
    return list(zip(ends[::2], ends[1::2], strict=True))


def _beyond_gap(
    deviance: Callable[[float], float], cut: float, peak: float, bound: float, step: float | None
) -> float | None:
    """A value towards an infinite bound where the deviance has fallen again, below the cut."""
    if step is None or math.isfinite(bound):
        return None
    highest = 0.0
    for value in (peak + math.copysign(step, bound) * 2.0 ** np.r_[-3:4, 4:14:3]).tolist():
        if deviance(value) < min(cut, highest - 1e-2):
            return value
        highest = max(highest, deviance(value))
    return None


def _gap(deviance: Callable[[float], float], cut: float, left: float, right: float) -> float | None:
    """A value between two peaks at which the deviance is above the cut, if there is one."""
    from scipy.optimize import minimize_scalar

    def at(share: float) -> float:
        return deviance(left + share * (right - left))

    shares = [0, 1e-6, 1e-4, 1e-2, *np.arange(1, 8) / 8, 1 - 1e-2, 1 - 1e-4, 1 - 1e-6, 1]
    highest = max(range(1, len(shares) - 1), key=lambda j: at(shares[j]))
    share = shares[highest]
    if at(share) < cut:
        around = shares[highest - 1], shares[highest + 1]
        share = minimize_scalar(lambda each: -min(at(each), 1e4), bounds=around).x
    return float(left + share * (right - left)) if at(share) > cut else None


def _root(
    deviance: Callable[[float], float], cut: float, inner: float, outer: float, scale: float
) -> float:
    from scipy.optimize import brentq

    def excess(value: float) -> float:
        # The root of the deviance is nearly a straight line, which brentq solves in a few steps.
        miss = math.sqrt(min(max(deviance(value), 0), 1e4)) - math.sqrt(cut)
        return 0.0 if abs(miss) < 1e-11 else miss

    return float(brentq(excess, inner, outer, xtol=1e-11 * scale, rtol=1e-15, maxiter=999))


def crossing(
    deviance: Callable[[float], float],
    cut: float,
    estimate: float,
    bound: float,
    step: float | None,
) -> float:
    """Where the deviance first reaches the cut, going from the estimate towards a bound.

    If it never does, that is the bound. `step` is a guess at the distance, if there is one.
    """
    if estimate == bound:
        return bound
    direction, room = math.copysign(1, bound - estimate), abs(bound - estimate)
    if step is None:
        unit = 1e-3 * (abs(estimate) or 1)
        longest = min(room / 2 / unit, 1e100)
        step = unit * find_step(lambda t: deviance(estimate + direction * t * unit), 1, longest)

    inner, outer = estimate, estimate + direction * min(1.2 * step, room / 2)
    rise = 0.0
    for stride in range(1, 44):  # Enough to reach from 1 to 1e-280.
        if deviance(outer) >= cut:
            scale = min(abs(outer - estimate), abs(bound - outer))
            return _root(deviance, cut, inner, outer, scale)
        rise, last_rise = abs(deviance(outer) - deviance(inner)), rise
        if stride > 2 and rise < min(last_rise / 4, 1e-3 * (cut - deviance(outer))):
            break  # It is levelling off below the cut, though the strides keep growing.
        onward, closer = abs(outer - estimate) * 2**stride, abs(bound - outer) / 2**stride
        inner = outer
        outer = estimate + direction * onward if onward < room / 2 else bound - direction * closer
        if outer == bound or math.isnan(outer):
            break
    return bound
