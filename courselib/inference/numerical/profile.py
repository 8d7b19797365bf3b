"""Find the end of a profile-likelihood interval."""

import math
from collections.abc import Callable
from functools import cache

from .surface import find_step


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
    from scipy.optimize import brentq

    if estimate == bound:
        return bound
    deviance = cache(deviance)
    direction, room = math.copysign(1, bound - estimate), abs(bound - estimate)
    if step is None:
        unit = 1e-3 * (abs(estimate) or 1)
        longest = min(room / 2 / unit, 1e100)
        step = unit * find_step(lambda t: deviance(estimate + direction * t * unit), 1, longest)

    def excess(value: float) -> float:
        # The root of the deviance is nearly a straight line, which brentq solves in a few steps.
        return math.sqrt(min(max(deviance(value), 0), 1e4)) - math.sqrt(cut)

    inner, outer = estimate, estimate + direction * min(1.2 * step, room / 2)
    rise = 0.0
    for stride in range(1, 44):  # Enough to reach from 1 to 1e-280.
        if deviance(outer) >= cut:
            scale = min(abs(outer - estimate), abs(bound - outer))
            return float(brentq(excess, inner, outer, xtol=1e-11 * scale, rtol=1e-15, maxiter=999))
        rise, last_rise = abs(deviance(outer) - deviance(inner)), rise
        if stride > 2 and rise < min(last_rise / 4, 1e-3 * (cut - deviance(outer))):
            break  # It is levelling off below the cut, though the strides keep growing.
        onward, closer = abs(outer - estimate) * 2**stride, abs(bound - outer) / 2**stride
        inner = outer
        outer = estimate + direction * onward if onward < room / 2 else bound - direction * closer
        if outer == bound or math.isnan(outer):
            break
    return bound
