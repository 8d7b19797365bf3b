"""Recognise parameters that are not identified, as a and b are in a mean of a + b."""

import math

import numpy as np

from courselib.inference.inputs import Array
from courselib.inference.numerical.differences import SlopeStencil, calibrate, first_steps
from courselib.inference.numerical.search.newton import Finding, Maximum, climb_holding
from courselib.inference.numerical.surface import Chart, Heights, Surface, with_entry


def flat_ridge(found: Maximum, terms: Heights, starts: list[Array]) -> Maximum | None:
    """The top of a ridge, if some change in the parameters alters none of the `terms`.

    Two signs must agree, since either alone can mislead: the observations' scores are
    collinear at ordinary points, and the top really is level.
    """
    surface, direction = found.surface, None
    for theta in starts:
        if surface(theta) > -math.inf and not surface.on_bound(theta).any():
            direction = unseen_direction(surface, terms, theta)
            if direction is None:
                return None
            start = theta
    if direction is None:
        return None
    j = int(np.abs(direction).argmax())
    tops: list[tuple[float, Array]] = []
    for theta in _displaced(surface, j, start, found.theta):
        if surface(theta) > -math.inf:
            theta = climb_holding(surface, theta, j).theta
        tops.append((surface(theta), theta))
        best = max(found.height, *(height for height, _ in tops))
        level = [theta for height, theta in tops if height > best - 1e-7 - 1e-13 * abs(best)]
        if len({theta[j] for theta in level}) > 1:
            if len(start) > 1 and not _is_summit(surface, level[0]):
                return None
            return Maximum(surface, level[0], surface(level[0]), Finding.RIDGE, ridge=direction)
    return None


def unseen_direction(surface: Surface, terms: Heights, theta: Array) -> Array | None:
    """A combination of parameters in which every observation's slope is zero, near theta."""
    chart = Chart(surface, theta)
    steps = _axis_steps(chart)
    # Off the start itself, which may be special: a * b has no slope at a = b = 0.
    jitter = np.random.default_rng(0).uniform(3, 10, len(theta)) * np.where(chart.curved, steps, 0)
    jitter += np.where(chart.curved, 0, np.minimum(7 * steps, 0.1 * np.abs(theta) + 0.1))
    if chart(jitter) > -math.inf:
        chart = Chart(surface, chart.point(jitter))
        steps = _axis_steps(chart)
    around = SlopeStencil(chart.theta, np.diag(steps * chart.slope()), levels=2)
    scores = around.slopes(terms(around.points))[0].T
    if len(scores) < len(theta) or not np.isfinite(scores).all():
        return None
    lengths = np.linalg.norm(scores, axis=0)
    _, values, directions = np.linalg.svd(scores / np.where(lengths, lengths, 1), False)
    return directions[-1] if values[-1] < 1e-6 else None


def _is_summit(surface: Surface, theta: Array) -> bool:
    """Whether the way is open and not uphill on every side, as it is not at a support's edge."""
    chart = Chart(surface, theta)
    if not len(chart.moving):
        return True
    steps = np.diag(_axis_steps(chart))
    rises = chart.heights(4 * np.vstack([steps, -steps])) - surface(theta)
    return bool((rises > -math.inf).all() and rises.max() < 1e-2)


def _axis_steps(chart: Chart) -> Array:
    return calibrate(chart, chart.surface(chart.theta), first_steps(chart)).diagonal()


def _displaced(surface: Surface, j: int, start: Array, end: Array) -> list[Array]:
    """Points with different values of parameter j, near the start and the end of a search."""
    points = []
    for theta in (start, end):
        inside = with_entry(theta, j, start[j]) if surface.on_bound(theta)[j] else theta
        chart = Chart(surface, inside, np.array([j]))
        step = 10 * _axis_steps(chart)
        points += [theta, chart.point(step), chart.point(-step)]
    if surface.on_bound(end)[j]:
        points.append(with_entry(end, j, end[j] + (start[j] - end[j]) / 100))
    return points
