"""Newton's method inside bounds: the way up from one starting point."""

import math
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

import numpy as np

from courselib.inference.inputs import Array
from courselib.inference.numerical.differences import (
    LONGEST_LOG_STEP,
    calibrate,
    first_steps,
    principal_steps,
    probe_size,
    roundness,
    stencil,
)
from courselib.inference.numerical.surface import Chart, Surface, along_axis, rounding, with_entry

MAX_ITERATIONS = 300
# At twice the step a parabola falls four times as far. A function within this of 4 is smooth.
SMOOTH = 0.05
# Shares of Newton's step to try at once: those around it, and then far shorter ones.
NEAR, SHORT = np.array([0.1, 0.3, 0.6, 1, 1.5, 2.5, 5, 10]), 0.1 / 3.0 ** np.arange(1, 29)


class Finding(Enum):
    """What a search found."""

    PEAK = auto()  # A smooth maximum, or one on a bound.
    CORNER = auto()  # A maximum that has no derivatives.
    PLATEAU = auto()  # The function stays level, or goes on rising ever more slowly.
    RIDGE = auto()  # Some parameters can change together without changing the function.
    UNBOUNDED = auto()
    STALLED = auto()  # Newton's method can go no further, but another may.
    UNFINISHED = auto()  # It was still rising after all the iterations allowed.


class Maximum(NamedTuple):
    """Where a search of a surface ended. At a peak, `steps` suit its derivatives."""

    surface: Surface
    theta: Array
    height: float
    kind: Finding
    steps: Array | None = None
    # Whether the curvature along the steps is `probe_size` so nearly that it need not be measured.
    precise: bool = False
    # On a ridge, the change in the parameters that makes no difference.
    ridge: Array | None = None

    @property
    def attained(self) -> bool:
        return self.kind in (Finding.PEAK, Finding.CORNER)

    @property
    def on_bound(self) -> bool:
        return bool(self.surface.on_bound(self.theta).any())

    @property
    def inner_peak(self) -> bool:
        return self.kind is Finding.PEAK and not self.on_bound


def climb(
    surface: Surface, theta: Array, steps: Array | None = None, iterations: int = MAX_ITERATIONS
) -> Maximum:
    """Go up from theta, moving parameters on to and off their bounds for as long as that helps."""
    found = _newton(surface, theta, steps, iterations)
    for _ in range(2 * len(theta) + 2):
        if (better := change_of_bounds(found)) is None:
            break
        found = _newton(surface, better, None, iterations)
    return found


def climb_holding(surface: Surface, theta: Array, j: int, steps: Array | None = None) -> Maximum:
    """The same, with parameter j held."""
    others = [i for i in range(len(theta)) if i != j]
    if not others:
        return Maximum(surface, theta, surface(theta), Finding.PEAK)
    found = climb(surface.holding(theta, others), theta[others], steps, iterations=50)
    theta = with_entry(theta, others, found.theta)
    return Maximum(surface, theta, found.height, found.kind, found.steps)


def change_of_bounds(found: Maximum) -> Array | None:
    """A point that is no lower, with one parameter moved on to a bound or off it."""
    surface, theta, height, kind, *_ = found
    if math.isinf(height) or found.inner_peak:
        return None
    if (better := _leave_a_bound(surface, theta, height)) is not None or kind is Finding.PEAK:
        return better
    inside = np.flatnonzero(~surface.on_bound(theta)).tolist()
    bounds = [(j, bound[j]) for j in inside for bound in (surface.low, surface.high)]
    return _reach_a_bound(surface, theta, height, bounds)


def _newton(surface: Surface, theta: Array, steps: Array | None, iterations: int) -> Maximum:
    """Newton's method in the parameters that are off their bounds."""
    height, pauses, next_bound_check = surface(theta), 0, 0
    for iteration in range(iterations):
        chart = Chart(surface, theta)
        if math.isinf(height):
            return Maximum(
                surface, theta, height, Finding.UNBOUNDED if height > 0 else Finding.STALLED
            )
        if len(chart.moving) == 0:
            return Maximum(surface, theta, height, Finding.PEAK)
        if steps is None or len(steps) != len(chart.moving):
            steps = first_steps(chart)
        steps, gradient, curvature, misfit = _local_shape(chart, height, steps)
        smooth = misfit < SMOOTH
        if not math.isfinite(curvature.sum()):
            return _stalled(chart, height, steps)
        values, axes = np.linalg.eigh(curvature)
        move, gain, peaked = _newton_move(gradient, values, axes, height)
        move, next_steps = steps @ move, principal_steps(steps, values, axes, height)
        reach = chart.reach(move)

        at_top = smooth and peaked and gain < 1e3 * rounding(height) and reach < 1e-4
        # A bound is tried when the search keeps heading for it, and less often if that fails.
        if reach > 0.45 and iteration >= max(next_bound_check, 2):
            bounded = _reach_a_bound(surface, theta, height, _ahead(chart, move))
            if bounded is not None:
                theta, height, steps = bounded, surface(bounded), None
                continue
            next_bound_check = iteration + 1 + iteration // 4
        if not at_top:
            point, reached = _line_search(chart, height, move, reach, gain if peaked else math.inf)
            worthwhile = probe_size(height) if not smooth else 0 if peaked else rounding(height)
            if reached - height > worthwhile:
                theta, height, steps = point, reached, next_steps
                continue
        # Steps that are long, or that lie along a ridge, cannot vouch for a peak.
        well_measured = values[-1] < 1e3 * probe_size(height) and (
            values[0] > 1e-2 * values[-1] or roundness(curvature) > 1e-2
        )
        if well_measured and smooth and peaked and gain < 1e-6 + 1e3 * rounding(height):
            # The last move is too small to show in the height, but the gradient still sees it.
            theta = chart.point(move) if reach < 1e-2 else theta
            parabola = misfit < 1e-6 and gain < 1e-13 * abs(height)
            is_round = values[0] > max(0.3 * values[-1], 0.1 * probe_size(height))
            precise = surface.costly and parabola and is_round
            return Maximum(surface, theta, surface(theta), Finding.PEAK, next_steps, precise)
        if well_measured or (pauses := pauses + 1) > 4:
            return _stalled(chart, height, next_steps)
        steps = next_steps
    return Maximum(surface, theta, height, Finding.UNFINISHED)


@cache
def _multiples(k: int) -> Array:
    """The stencil, followed by double steps forwards and backwards."""
    return np.vstack([stencil(k).multiples, 2 * np.eye(k), -2 * np.eye(k)])


def _local_shape(chart: Chart, height: float, steps: Array) -> tuple[Array, Array, Array, float]:
    """Usable steps, the gradient and curvature along them, and how far each is from a parabola."""
    k, probe = len(steps), probe_size(height)
    steps = steps * np.minimum(LONGEST_LOG_STEP / chart.reach(steps), 1)
    shortened, calibrated = 0, False
    while True:
        rises = chart.heights(_multiples(k) @ steps.T) - height
        gradient, curvature = stencil(k).differences(rises[: -2 * k])
        ahead, behind, falls = rises[-2 * k : -k], rises[-k:], curvature.diagonal()
        misfit = (ahead + behind) / -falls - 4
        usable = (np.abs(misfit) < SMOOTH) & (np.abs(falls) > (1e-6 if shortened else 1e-3) * probe)
        if np.count_nonzero(usable) == k:
            return steps, (4 * gradient - (ahead - behind) / 4) / 3, curvature, np.abs(misfit).max()
        # Along a ridge that bends, f falls as a fourth power until the steps are very short.
        bends = (misfit >= SMOOTH) & (misfit < 13) & (np.abs(falls) > 1e-3 * probe)
        if shortened < 2 and (usable | bends).all():
            steps, shortened = np.where(bends, steps / 6, steps), shortened + 1
        elif calibrated or shortened:
            return steps, gradient, curvature, np.fmin(np.abs(misfit).max(), math.inf)
        else:
            steps, calibrated = calibrate(chart, height, steps, np.flatnonzero(~usable)), True


def _newton_move(
    gradient: Array, values: Array, axes: Array, height: float
) -> tuple[Array, float, bool]:
    """J^(-1) U, bent uphill where f is convex; the gain it promises; whether f is concave."""
    slopes, floor = gradient @ axes, rounding(height) / 8
    lengths = slopes / np.maximum(np.abs(values), floor)
    if values[0] < -floor:
        # At a saddle the gradient is zero, so the way out has to be taken on purpose.
        way_out = np.copysign(np.maximum(abs(lengths), 10), slopes)
        lengths = np.where(values < -floor, way_out, lengths)
    return axes @ lengths, float(lengths @ slopes) / 2, bool(values[0] > floor)


def _line_search(
    chart: Chart, height: float, move: Array, reach: float, promised: float
) -> tuple[Array, float]:
    """The highest point found along a move, and its height."""
    longest = 3 / reach
    if longest > 1 and (promised < 0.05 or chart.surface.costly):
        reached = chart.surface(point := chart.point(move))
        if 0.5 * promised < reached - height < 1.15 * promised:
            return point, reached
    point, reached = chart.theta, height
    shares = np.minimum(NEAR * min(1, longest), longest)
    for _ in range(12):
        points = chart.point(shares[:, None] * move)
        heights = chart.surface.heights(points)
        best = heights.argmax()
        if not heights[best] > reached:
            break
        point, reached = points[best], heights.item(best)
        still_rising = best == len(shares) - 1 and reached > heights[-2] + probe_size(height)
        if not still_rising or shares[-1] == longest:
            break
        shares = np.minimum(shares[-1] * np.array([2, 4, 8, 16]), longest)
    if reached == height:
        for shares in np.split(SHORT * min(1, longest), [3, 10]):
            heights = chart.surface.heights(points := chart.point(shares[:, None] * move))
            if heights.max() > height or promised * shares[-1] < rounding(height):
                return points[heights.argmax()], float(heights.max())
    return point, reached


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
            # Most bounds are far below, which shows well before the limit has to be found.
            near = with_entry(theta, j, bound + (theta[j] - bound) / 64)
            if surface(near) > height - 1:
                trial = with_entry(theta, j, bound)
                if surface(trial) >= height - max(rounding(height), noise(surface, theta)):
                    return trial
    return None


def _leave_a_bound(surface: Surface, theta: Array, height: float) -> Array | None:
    """A higher point just inside a bound, if there is one."""
    inward = surface.inward(theta)
    for j in inward.nonzero()[0].tolist():
        distances = 4.0 ** np.r_[160:30:-10, 30:-40:-1, -40:-230:-10]
        room, ulp = (surface.high[j] - surface.low[j]) / 2, np.spacing(abs(theta[j]))
        distances = distances[(ulp < distances) & (distances <= room)]
        points = along_axis(theta, j, theta[j] + inward[j] * distances)
        gains = surface.heights(points) - height
        for row in np.argsort(-gains)[: np.count_nonzero(gains > 2 * rounding(height))]:
            if _fades(gains[row:]) and gains[row] > 10 * noise(surface, points[row]):
                return points[row]
    return None


def _fades(gains: Array) -> bool:
    """Whether gains fade steadily as the bound gets nearer. Rounding error has no such order."""
    steady = np.logical_and.accumulate((np.diff(gains) < 0) & (gains[1:] > 0))
    return bool(steady.sum() >= 2 and gains[1:][steady][-1] < 0.3 * gains[0])


def noise(surface: Surface, theta: Array) -> float:
    """How much of the height is rounding error, as in a difference of huge gammalns."""
    # A location is as fine as the data, however large, so only the bounded parameters move.
    nearest = np.minimum(theta - surface.low, surface.high - theta)
    grain = np.where(nearest < math.inf, 1e-7 * nearest, 0)
    if not grain.any():
        return 0.0
    roughness = np.abs(np.diff(surface.heights(theta + np.arange(6)[:, None] * grain), 3)).max()
    return float(roughness) if roughness < math.inf else 0.0


def _stalled(chart: Chart, height: float, steps: Array) -> Maximum:
    steps = calibrate(chart, height, steps)
    stalled = Maximum(chart.surface, chart.theta, height, Finding.STALLED, steps)
    return plateau(chart, height, steps) or stalled


def plateau(chart: Chart, height: float, steps: Array) -> Maximum | None:
    """The height that f levels off at, if there is a direction in which it never comes down."""
    both_ways = np.hstack([steps, -steps])
    far = (both_ways * np.minimum(100, 2 / chart.reach(both_ways))).T
    behind, halfway, there = np.split(chart.heights(np.r_[-4 * both_ways.T, far / 2, far]), 3)
    rises = np.array([halfway, there]) - height
    # If the step was cut short by an edge behind, or to nothing, a small change means nothing.
    level = (behind > -math.inf) & ((rises > -1e-6) & (rises < 1e-2)).all(axis=0)
    level &= (np.abs(chart.point(far) - chart.theta) > 1e-11 * np.abs(chart.theta)).any(axis=1)
    if not level.any():
        return None
    first = level.argmax()
    return Maximum(chart.surface, chart.point(far[first]), float(there[first]), Finding.PLATEAU)
