"""Newton's method inside bounds, with a slower way on for corners and a test for no summit."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..inputs import Array, ConvergenceError
from .differences import (
    Function,
    calibrate,
    central_differences,
    first_steps,
    principal_steps,
    probe_size,
    remembering,
)
from .surface import Chart, Surface, find_step, rounding, with_entry

MAX_ITERATIONS = 300


class Summit(NamedTuple):
    """Where a search ended."""

    theta: Array
    height: float
    # False if the function stays level, or goes on rising, beyond this point.
    attained: bool = True
    # False if Newton's method could not confirm it, so that another start may do better.
    confirmed: bool = True


def best_summit(starts: Iterable[tuple[Surface, Array]]) -> tuple[Surface, Summit] | None:
    """Search from each start until a summit is confirmed. None if every start has height -inf."""
    found, failure = [], None
    for surface, theta in starts:
        try:
            if surface(theta) > -math.inf:
                found.append((surface, maximize(surface, theta)))
                if found[-1][1].confirmed:
                    break
        except ConvergenceError as error:
            failure = error
    if any(summit.confirmed for _, summit in found):
        # A true peak is of more use than a spike, like a mixture's on a single observation.
        found = [pair for pair in found if pair[1].height < math.inf]
    elif failure:
        raise failure
    return max(found, key=lambda pair: pair[1].height, default=None)


def maximize(surface: Surface, theta: Array) -> Summit:
    """Climb from theta, moving parameters on to and off their bounds for as long as that helps."""
    summit = _climb(surface, theta, surface(theta))
    for _ in range(2 * len(theta) + 2):
        if summit.height == math.inf:
            break
        better = _leave_a_bound(surface, summit)
        if better is None:
            inside = np.flatnonzero(~surface.on_bound(summit.theta)).tolist()
            bounds = [(j, bound[j]) for j in inside for bound in (surface.low, surface.high)]
            better = _reach_a_bound(surface, summit.theta, summit.height, bounds)
        if better is None:
            break
        summit = _climb(surface, better, surface(better))
    return summit


def _climb(surface: Surface, theta: Array, height: float) -> Summit:
    """Newton's method in the parameters that are off their bounds."""
    steps = np.empty((0, 0))
    for _ in range(MAX_ITERATIONS):
        chart = Chart(surface, theta)
        if len(chart.moving) == 0 or height == math.inf:
            return Summit(theta, height, confirmed=height < math.inf)
        f = remembering(chart)
        steps = steps if len(steps) == len(chart.moving) else first_steps(chart)
        steps = calibrate(f, chart, height, steps)
        gradient, curvature, smooth = _local_shape(f, height, steps)
        if not np.isfinite([gradient, *curvature]).all():
            return _scramble(chart, height, steps)
        move, gain, peaked = _newton_move(gradient, curvature, height)
        move, steps = steps @ move, principal_steps(steps, curvature, height)

        if smooth and peaked and gain < 1e3 * rounding(height) and chart.reach(move) < 1e-4:
            # The last move is too small to show in the height, but the gradient still sees it.
            return Summit(chart.point(move), f(move))
        if (bounded := _reach_a_bound(surface, theta, height, _ahead(chart, move))) is not None:
            theta, height = bounded, surface(bounded)
            continue
        move = _line_search(f, chart, height, move)
        worthwhile = probe_size(height) if not smooth else 0 if peaked else rounding(height)
        if f(move) - height <= worthwhile:
            if smooth and peaked and gain < 1e-6:
                return Summit(theta, height)
            return _scramble(chart, height, steps)
        theta, height = chart.point(move), f(move)
    raise ConvergenceError(
        f"The search for a maximum did not converge in {MAX_ITERATIONS} steps. The likelihood may "
        "have no maximum for these data; if it has, give the Model a start= near it."
    )


def _local_shape(f: Function, height: float, steps: Array) -> tuple[Array, Array, bool]:
    """The gradient, the curvature, and whether f looks like a parabola along every step."""
    gradient, curvature = central_differences(f, height, steps)
    ahead, behind = (np.array([f(k * step) for step in steps.T]) for k in (2, -2))
    falls, doubled = np.diag(curvature), (height - ahead) + (height - behind)
    smooth = bool(np.all(np.abs(doubled - 4 * falls) < 0.05 * np.abs(falls)))
    if smooth:
        gradient = (4 * gradient - (ahead - behind) / 4) / 3
    return gradient, curvature, smooth


def _newton_move(gradient: Array, curvature: Array, height: float) -> tuple[Array, float, bool]:
    """I^(-1) U, bent uphill where f is convex; the gain it promises; whether f is concave."""
    values, axes = np.linalg.eigh(curvature)
    slopes = axes.T @ gradient
    floor = rounding(height) / 8
    lengths = slopes / np.maximum(np.abs(values), floor)
    # At a saddle the gradient is zero, so the way out has to be taken on purpose.
    lengths = np.where(values < -floor, np.copysign(np.maximum(abs(lengths), 10), slopes), lengths)
    return axes @ lengths, float(lengths @ slopes) / 2, bool(values.min() > floor)


def _line_search(f: Function, chart: Chart, height: float, move: Array) -> Array:
    """Halve the move until it gains, or double it while that gains more."""
    move = move * min(1, 3 / chart.reach(move))
    if f(move) > height:
        for _ in range(40):
            if chart.reach(move) > 3 or not f(2 * move) > f(move) + probe_size(height):
                break
            move = 2 * move
        return move
    for _ in range(30):
        move = move / 3
        if f(move) > height:
            break
    return move


def _ahead(chart: Chart, move: Array) -> list[tuple[int, float]]:
    """The bounds that a move heads for at speed."""
    low, high = chart.surface.low, chart.surface.high
    fast = chart.curved & (np.abs(move) > 0.45)
    return [
        (j, high[j] if u > 0 else low[j])
        for j, u in zip(chart.moving[fast], move[fast], strict=True)
    ]


def _reach_a_bound(
    surface: Surface, theta: Array, height: float, bounds: list[tuple[int, float]]
) -> Array | None:
    """Theta with one parameter moved to one of these bounds, if that is no lower."""
    for j, bound in bounds:
        if math.isfinite(bound):
            trial = with_entry(theta, j, bound)
            if surface(trial) >= height - rounding(height):
                return trial
    return None


def _leave_a_bound(surface: Surface, summit: Summit) -> Array | None:
    """A higher point just inside a bound, if there is one."""
    theta, height = summit.theta, summit.height
    inward = surface.inward(theta)
    for j in np.flatnonzero(inward).tolist():

        def gain(distance: float, j: int = j) -> float:
            return surface(with_entry(theta, j, theta[j] + inward[j] * distance)) - height

        longest = min((surface.high[j] - surface.low[j]) / 2, 1e100)
        distance = find_step(gain, 30 * rounding(height), longest)
        if gain(distance) > 2 * rounding(height):
            while 4 * distance <= longest and gain(4 * distance) > gain(distance):
                distance *= 4
            return with_entry(theta, j, theta[j] + inward[j] * distance)
    return None


def _scramble(chart: Chart, height: float, steps: Array) -> Summit:
    """Go on without derivatives, where there is a corner, an edge or no summit at all."""
    from scipy.optimize import minimize

    origin = np.zeros(len(steps))
    simplex = np.vstack([origin, np.eye(len(steps))])
    options = {"initial_simplex": simplex, "xatol": 1e-8, "fatol": math.inf}
    for _ in range(12):
        steps = calibrate(chart, chart, height, steps)
        if (plateau := _plateau(chart, height, steps)) is not None:
            return plateau

        def depth(v: Array, chart: Chart = chart, steps: Array = steps) -> float:
            return -chart(steps @ v)

        found = minimize(depth, origin, method="Nelder-Mead", options=options)
        theta, gain, height = chart.point(steps @ found.x), -found.fun - height, -found.fun
        if height == math.inf or len(Chart(chart.surface, theta).moving) < len(steps):
            return _climb(chart.surface, theta, height)
        chart = Chart(chart.surface, theta)
        if gain <= 1e3 * rounding(height):
            if _noise(chart, height, steps) < 1e-5:
                return Summit(theta, height, confirmed=False)
            break
    raise ConvergenceError(
        "The search for a maximum did not converge: the log-density is too rough or too noisy. "
        "Check it for cancellation, or give the Model a start= near the maximum."
    )


def _plateau(chart: Chart, height: float, steps: Array) -> Summit | None:
    """The height that f levels off at, if there is a direction in which it never comes down."""
    for step in (*steps.T, *-steps.T):
        if chart(-4 * step) == -math.inf:
            continue  # The step was cut short by an edge, so a small change means nothing.
        far = step * min(100, 2 / chart.reach(step))
        if all(-1e-6 < chart(share * far) - height < 1e-2 for share in (1, 0.5)):
            return Summit(chart.point(far), chart(far), attained=False, confirmed=False)
    return None


def _noise(chart: Chart, height: float, steps: Array) -> float:
    """How much f changes over steps too short for a true change to show."""
    changes = [abs(chart(t * step) - height) for step in steps.T for t in (1e-4, -1e-4)]
    return max(filter(math.isfinite, changes), default=0)
