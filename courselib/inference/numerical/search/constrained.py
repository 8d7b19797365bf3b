"""The maximum subject to equations g(theta) = 0.

The equations are solved for as many parameters as there are equations, and the ordinary search
moves the rest.
"""

import math
from contextlib import suppress

import numpy as np

from courselib.inference.inputs import Array, ConvergenceError, UndefinedError
from courselib.inference.numerical.search import maximize
from courselib.inference.numerical.search.hills import merit
from courselib.inference.numerical.search.newton import Finding, Maximum
from courselib.inference.numerical.search.starts import Landmarks
from courselib.inference.numerical.surface import Chart, Heights, Surface, along_axis, with_entry


def maximize_subject_to(
    surface: Surface, g: Heights, top: Array, directions: Array | None, landmarks: Landmarks
) -> Maximum:
    """`top` is the maximum without g, and `directions` a root of its covariance if it has one."""
    inward, size = surface.inward(top), np.where(top == 0, 1, np.abs(top))
    chart = Chart(surface, top + inward * np.minimum(size, surface.high - surface.low) / 20)
    if directions is None or inward.any():
        directions = np.diag(np.where(chart.curved, 0.1, size / 10))
    else:
        directions = directions / chart.slope()[:, None]

    # The solutions may lie on several branches, as those of a * b = 1 do, so come from all sides.
    sides = np.vstack([directions.T, -directions.T])
    across = -2 * np.diag(np.where(chart.curved, 0, top))
    origins = np.vstack([np.zeros(len(top)), 3 * sides, 30 * sides, across, across.sum(axis=0)])
    solutions = _solve(g, chart, origins, directions)
    solutions = solutions[np.isfinite(solutions).all(axis=1)]
    if not len(solutions):
        raise UndefinedError(
            "No parameter values were found that obey the null. Check that it can hold inside "
            "the bounds, and that the function crosses zero there: write a - b, not (a - b) ** 2."
        )
    heights = surface.heights(chart.point(solutions))
    solutions = solutions[np.argsort(-heights)]
    best = Maximum(surface, chart.point(solutions[0]), float(heights.max()), Finding.PEAK)
    if best.height == -math.inf or g(top[None]).size == len(top):
        return best
    errors, found = np.linalg.norm(directions, axis=1), []
    for anchor in chart.point(_one_from_each_branch(g, chart, solutions, directions)):
        with suppress(ConvergenceError):
            found += _along_solutions(surface, g, anchor, errors, landmarks)
    if not found:
        raise ConvergenceError("The search for the maximum under the null did not converge.")
    return max(found, key=merit)


def _one_from_each_branch(g: Heights, chart: Chart, solutions: Array, directions: Array) -> Array:
    """The first solution, and a few others to which the straight way leaves the solutions."""
    chosen = solutions[:1]
    for u in solutions[1:]:
        middles = chart.coordinates((chart.point(chosen) + chart.point(u)) / 2)
        misses = np.abs(g(chart.point(middles)))
        slopes = np.linalg.norm(_jacobian(g, chart, u[None], directions)[0], axis=1)
        if len(chosen) < 4 and not (misses < 0.1 * slopes).all(axis=1).any():
            chosen = np.vstack([chosen, u])
    return chosen


def _along_solutions(
    surface: Surface, g: Heights, anchor: Array, errors: Array, landmarks: Landmarks
) -> list[Maximum]:
    """Climb from one solution. Where the solutions turn, other parameters are solved for."""
    from scipy.linalg import qr

    found: list[Maximum] = []
    solved: list[int] = []
    for _ in range(4):
        chart = Chart(surface, anchor)
        if len(chart.moving) < len(anchor) or surface(anchor) == -math.inf:
            break
        slopes = _jacobian(g, chart, np.zeros((1, len(anchor))), np.diag(errors))[0]
        if not np.isfinite(slopes).all() or not slopes.any(axis=1).all():
            break
        order = qr(slopes / np.abs(slopes).max(axis=1, keepdims=True), pivoting=True)[2]
        before, solved = solved, sorted(order[: len(slopes)].tolist())
        if solved == before:
            break
        everywhere = not found and (len(anchor) - len(solved) == 1 or not surface.costly)
        end = _solving_for(solved, surface, g, anchor, errors, landmarks, everywhere)
        if end is None:
            break
        found.append(end)
        anchor = end.theta
        if end.kind is Finding.PEAK:
            break
    return found


def _solving_for(
    solved: list[int],
    surface: Surface,
    g: Heights,
    anchor: Array,
    errors: Array,
    landmarks: Landmarks,
    everywhere: bool,
) -> Maximum | None:
    """The maximum over the other parameters, with the `solved` ones set so that g is zero."""
    free = [j for j in range(len(anchor)) if j not in solved]
    # The free entries ride along as linear coordinates in which the solver takes no step.
    chart = Chart(surface, with_entry(anchor, free, 0), np.arange(len(anchor)))
    chart.straighten(np.isin(chart.moving, free))

    def completed(points: Array) -> Array:
        u = along_axis(np.zeros(len(anchor)), free, points)
        return chart.point(_solve(g, chart, u, np.diag(errors)[:, solved]))

    low, high = surface.low[free], surface.high[free]
    reduced = Surface(lambda points: surface.heights(completed(points)), low, high, costly=True)
    ends = maximize(reduced, landmarks, anchor[free], everywhere=everywhere)
    if not ends:
        return None
    return Maximum(surface, completed(ends[0].theta[None])[0], ends[0].height, ends[0].kind)


def _solve(g: Heights, chart: Chart, u: Array, directions: Array) -> Array:
    """From each row of u, a nearby zero of g by Newton's method along `directions`; else NaN."""
    u, solutions, rows = u.copy(), np.full(u.shape, math.nan), np.arange(len(u))
    values = g(chart.point(u))
    for _ in range(40):
        slopes = _jacobian(g, chart, u, directions)
        sizes = np.linalg.norm(slopes, axis=2)
        usable = np.isfinite(values / sizes + sizes).all(axis=1)
        if not usable.any():
            break
        u, rows, values, slopes, sizes = (a[usable] for a in (u, rows, values, slopes, sizes))
        misses = np.abs(values / sizes).max(axis=1)
        steps = np.linalg.pinv(slopes / sizes[..., None], 1e-7) @ (values / sizes)[..., None]
        moves = -steps[..., 0] @ directions.T
        moves *= np.minimum(1, 3 / chart.reach(moves.T))[:, None]
        done = misses < 1e-7
        solutions[rows[done]] = (u + moves)[done]
        pending = ~done
        for _ in range(12):  # Shorten each move until it comes closer.
            if not pending.any():
                break
            values[pending] = g(chart.point((u + moves)[pending]))
            pending &= ~(np.abs(values / sizes).max(axis=1) < misses)
            moves[pending] /= 3
        # What cannot come closer has met the rounding of g, or has no zero.
        rounded = pending & (misses < 1e-4)
        solutions[rows[rounded]] = u[rounded]
        going = ~done & ~pending
        if not going.any():
            break
        u, rows, values = (u + moves)[going], rows[going], values[going]
    return solutions


def _jacobian(g: Heights, chart: Chart, u: Array, directions: Array) -> Array:
    """For each row of u, the slope of each equation (a row) along each direction (a column)."""
    steps = 1e-3 * np.stack([directions.T, -directions.T])[:, None]
    points = chart.point((u[:, None] + steps).reshape(-1, u.shape[1]))
    ahead, behind = g(points).reshape(2, len(u), directions.shape[1], -1)
    return (ahead - behind).swapaxes(1, 2) / 2e-3
