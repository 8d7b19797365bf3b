"""The way on where Newton's method stalls: at a corner, on an edge, or in noise."""

import math
from itertools import pairwise

import numpy as np

from courselib.inference.inputs import Array, ConvergenceError
from courselib.inference.numerical.differences import calibrate, first_steps, probe_size
from courselib.inference.numerical.search.newton import (
    Finding,
    Maximum,
    change_of_bounds,
    climb,
    climb_holding,
    plateau,
)
from courselib.inference.numerical.search.starts import Landmarks
from courselib.inference.numerical.surface import Chart, Surface, along_axis, rounding, with_entry

# How many observations away to look, on each side of a corner.
NEIGHBOURS = np.array([1, 2, 3, 4, 5, 6, 8, 11, 16, 24, 40])


def among_observations(end: Maximum, landmarks: Landmarks) -> Maximum:
    """The end of a climb, taken on to a corner at an observation or to the middle between two."""
    if end.kind is Finding.STALLED:
        end = _corner_at_observation(end, landmarks.values) or end
    if end.kind in (Finding.CORNER, Finding.PLATEAU):
        end = _middle_of_flat_top(end, landmarks.values) or end
    return end


def _corner_at_observation(stalled: Maximum, values: Array) -> Maximum | None:
    """The maximum, if one parameter has a corner at each observation, as a Laplace location has.

    That parameter moves from one observation to another, and Newton's method fits the rest.
    """
    surface, theta = stalled.surface, stalled.theta
    for j in np.flatnonzero(~surface.on_bound(theta)).tolist():
        inside = values[(surface.low[j] < values) & (values < surface.high[j])]
        if len(inside) < 2:
            continue
        place = int(np.abs(inside - theta[j]).argmin())
        if _bend(surface, theta, j, inside, place) is None:
            continue
        found = climb_holding(surface, with_entry(theta, j, inside[place]), j)
        for _ in range(50):
            if found.kind is not Finding.PEAK:
                break
            better = _better_observation(found, j, inside, place)
            if better is None:
                sides = _bend(surface, found.theta, j, inside, place)
                is_top = sides is not None and max(sides) <= rounding(found.height)
                if is_top and found.height >= stalled.height - rounding(found.height):
                    return found._replace(kind=Finding.CORNER, steps=None)
                break
            found, place = better
    return None


def _bend(surface: Surface, theta: Array, j: int, values: Array, place: int) -> list[float] | None:
    """The rise on each side of an observation, if parameter j has a corner there."""
    gap = np.diff(values[max(place - 1, 0) : place + 2]).min()
    offsets = gap / 64 * np.array([0, -1, 1, -2, 2])
    middle, *sides = surface.heights(along_axis(theta, j, values[place] + offsets)).tolist()
    near, far = sides[0] + sides[1] - 2 * middle, sides[2] + sides[3] - 2 * middle
    # At twice the distance a parabola has fallen four times as far, and a corner twice.
    is_corner = -math.inf < near < -rounding(middle) / 8 and 1 < far / near < 3
    return [sides[0] - middle, sides[1] - middle] if is_corner else None


def _better_observation(
    found: Maximum, j: int, values: Array, place: int
) -> tuple[Maximum, int] | None:
    """A higher maximum with parameter j at another observation, and that one's place."""
    surface, theta, height, steps = found.surface, found.theta, found.height, found.steps
    offsets = NEIGHBOURS[::2] if surface.costly else NEIGHBOURS
    places = np.unique(np.clip(place + np.r_[-offsets, offsets], 0, len(values) - 1))
    places = places[places != place]
    chart = Chart(surface, theta, np.setdiff1d(Chart(surface, theta).moving, [j]))
    moves = np.zeros((1, len(chart.moving)))
    if steps is not None:
        moves = np.vstack([moves, steps.T, -steps.T])
    points = np.repeat(chart.point(moves)[None], len(places), axis=0)
    points[:, :, j] = values[places, None]
    heights = surface.heights(points.reshape(-1, len(theta))).reshape(len(places), -1)
    # What one Newton step in the other parameters would reach from each place.
    ahead, behind = np.split(heights[:, 1:], 2, axis=1)
    falls = np.maximum(2 * heights[:, :1] - ahead - behind, 1e-3 * probe_size(height))
    promised = np.fmax(heights[:, 0] + ((ahead - behind) ** 2 / (8 * falls)).sum(axis=1), -math.inf)
    for row in np.argsort(-promised)[:3]:
        if promised[row] - height < -0.1 * (promised[row] - heights[row, 0]):
            break
        other = climb_holding(surface, points[row, 0], j, steps)
        if other.height > height + rounding(height):
            return other, int(places[row])
    return None


def without_derivatives(found: Maximum) -> Maximum:
    """Go on from a stall by Nelder and Mead's method."""
    for _ in range(2 * len(found.theta) + 2):
        if found.kind is not Finding.STALLED:
            break
        found = _simplex(found)
        if (better := change_of_bounds(found)) is not None:
            found = climb(found.surface, better)
    return found._replace(kind=Finding.CORNER) if found.kind is Finding.STALLED else found


def _simplex(stalled: Maximum) -> Maximum:
    from scipy.optimize import minimize

    surface, theta, height = stalled.surface, stalled.theta, stalled.height
    chart = Chart(surface, theta)
    steps = first_steps(chart) if stalled.steps is None else stalled.steps
    origin = np.zeros(len(steps))
    simplex = np.vstack([origin, np.eye(len(steps))])
    options = {"initial_simplex": simplex, "xatol": 1e-8, "fatol": math.inf}
    rng, idle = np.random.default_rng(0), 0
    for _ in range(20):
        found = minimize(_depth, origin, (chart, steps), "Nelder-Mead", options=options)
        theta, gain, height = chart.point(steps @ found.x), -found.fun - height, -found.fun
        chart = Chart(surface, theta)
        if height == math.inf or len(chart.moving) < len(steps):
            return climb(surface, theta)
        steps = calibrate(chart, height, steps)
        if level := plateau(chart, height, steps):
            return level
        both_ways = np.vstack([steps.T, -steps.T])
        # Over steps too short for a true change to show, any change is noise.
        changes = np.abs(chart.heights(1e-5 * both_ways) - height)
        jitter = changes[np.isfinite(changes)].max(initial=0)
        idle = idle + 1 if gain <= 1e3 * rounding(height) + 3 * jitter else 0
        on_edge = (chart.heights(100 * both_ways) == -math.inf).any()
        if on_edge and len(steps) > 1 and idle < 3:
            # A simplex flattens against an edge, so start a large one, turned another way.
            steps = _steps_away_from_edge(chart) @ np.linalg.qr(rng.normal(size=steps.shape)).Q
        elif idle and jitter < 1e-5:
            is_level = not on_edge and (chart.heights(both_ways / 100) == height).all()
            return Maximum(surface, theta, height, Finding.PLATEAU if is_level else Finding.CORNER)
        elif idle:
            break
    raise ConvergenceError(
        "The search for a maximum did not converge: the log-density is too rough or too noisy. "
        "Check it for cancellation, or give the Model a start= near the maximum."
    )


def _depth(multiples: Array, chart: Chart, steps: Array) -> float:
    return -chart(steps @ multiples)


def _steps_away_from_edge(chart: Chart) -> Array:
    """Steps of a size that suits each parameter, which can be told only where it has room."""
    steps = first_steps(chart)
    moves = 50 * np.vstack([steps, -steps])
    heights = chart.heights(moves)
    lowest = np.where(heights > -math.inf, heights, math.inf).argmin()
    if heights[lowest] == -math.inf:
        return steps
    inside = Chart(chart.surface, chart.point(moves[lowest]), chart.moving)
    return np.where(chart.curved, 20 * steps, calibrate(inside, heights[lowest], steps))


def _middle_of_flat_top(found: Maximum, values: Array) -> Maximum | None:
    """The midpoint, if a parameter is equally good anywhere between two observations.

    This is the Laplace location when n is even, and the midpoint is the usual median.
    """
    surface, theta, height, *_ = found
    for j, place in enumerate(np.searchsorted(values, theta).tolist()):
        for low, high in pairwise(values[max(place - 2, 0) : place + 2].tolist()):
            middle, gap = (low + high) / 2, high - low
            top = surface(with_entry(theta, j, middle))
            if not height - rounding(height) <= top < math.inf:
                continue
            falls = top - surface.heights(along_axis(theta, j, [low, high, low - gap, high + gap]))
            if np.abs(falls[:2]).max() <= rounding(top) and falls[2:].min() > 1e3 * rounding(top):
                refitted = climb_holding(surface, with_entry(theta, j, middle), j)
                return refitted._replace(kind=Finding.CORNER, steps=None)
    return None
