"""Look for other maxima than the one that a search has found."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from ...inputs import Array
from ..differences import probe_size
from ..surface import Chart, along_axis
from .corners import corner_at_observation
from .newton import Kind, Maximum, climb
from .starts import Landmarks, Starts, is_noise, spaced

# Distances from the top, in standard errors, for a first look and for a close one.
FEW = np.array([2, 4, 7, 12, 25, 80, 1000.0])
MANY = np.r_[np.arange(0.5, 10, 0.5), np.arange(10, 100, 1.5), 100 * 1.2 ** np.arange(40)]
# The least dip that makes two hills of one.
VALLEY = 1e-3


def all_hills(found: list[Maximum], starts: Starts, landmarks: Landmarks) -> list[Maximum]:
    """These maxima and any others, the best first.

    A first look along each axis, and towards the best starting points, usually shows one hill.
    Only if it does not is the surface searched closely.
    """
    hills = Hills(found, landmarks)
    if hills.best.attained:
        leads, like_parabola = _along_axes(hills.best, starts, landmarks, closely=False)
        for theta in [*leads[:3], *islice(_across_valleys(hills.best, starts), 2)]:
            hills.climb_from(theta)
        if len(hills.found) == 1 and (like_parabola or len(starts.plain) > 1):
            return hills.found
    if len(starts.plain) > 1:
        for theta in _scattered(starts, landmarks):
            hills.climb_from(theta)
    for _ in range(5):
        best = hills.best
        for theta in _along_axes(best, starts, landmarks, closely=True)[0][:16]:
            hills.climb_from(theta)
        if hills.best is best:
            break
    return hills.found


class Hills:
    """The distinct maxima found so far, the best first."""

    def __init__(self, found: list[Maximum], landmarks: Landmarks) -> None:
        self.found: list[Maximum] = []
        self.landmarks = landmarks
        for each in found:
            self.add(each)

    @property
    def best(self) -> Maximum:
        return self.found[0]

    def climb_from(self, theta: Array) -> None:
        found = climb(self.best.surface, theta, iterations=50)
        if found.kind is Kind.STALLED:
            found = corner_at_observation(found, self.landmarks.values) or found
        if found.attained or found.kind is Kind.PLATEAU:
            self.add(found)

    def add(self, new: Maximum) -> None:
        if is_noise(new.surface, new.theta, new.height) and self.found:
            return
        if not any(_same(new, old) for old in self.found):
            self.found.append(new)
            self.found.sort(key=merit, reverse=True)


def merit(found: Maximum) -> float:
    """The height, but a true peak is of more use than a spike, like a mixture's on one point."""
    if found.kind is Kind.UNBOUNDED:
        return -math.inf
    return found.height if found.attained else found.height - 1e-6


def _same(one: Maximum, other: Maximum) -> bool:
    if not abs(one.height - other.height) < 1e-6 + 1e-12 * abs(one.height):
        return False
    if not (one.attained and other.attained):
        return one.attained == other.attained
    between = one.theta + np.array([[0.3], [0.5], [0.8]]) * (other.theta - one.theta)
    return bool(one.surface.heights(between).min() > one.height - VALLEY)


def _along_axes(
    top: Maximum, starts: Starts, landmarks: Landmarks, closely: bool
) -> tuple[list[Array], bool]:
    """Other local maxima on the line through the top in each parameter, the highest first.

    And whether the top is like a parabola, in that it has fallen well by seven standard errors.
    """
    surface, theta, k = top.surface, top.theta, len(top.theta)
    count = (64 if surface.costly else 400) if closely else 32 if k == 1 else 8
    observed, distances = spaced(landmarks.values, count), MANY if closely else FEW
    ladders = _ladders(top, np.r_[-distances, distances])
    lines = []
    for j, (low, high) in enumerate(zip(surface.low.tolist(), surface.high.tolist(), strict=True)):
        values: list[Any] = [theta[j : j + 1], starts.options[j], observed, ladders[:, j]]
        if high - low < math.inf:
            values.append(low + (high - low) * (np.arange(2 * count) + 0.5) / (2 * count))
        line = np.unique(np.concatenate(values))
        lines.append(line[((low < line) & (line < high)) | (line == theta[j])])
    points = np.concatenate([along_axis(theta, j, line) for j, line in enumerate(lines)])
    heights, first, rows = surface.heights(points), 0, []
    for j, line in enumerate(lines):
        middle = first + int(line.searchsorted(theta[j]))
        for side in (np.arange(middle, first - 1, -1), np.arange(middle, first + len(line))):
            rows += side[_bumps(heights[side])].tolist()
        first += len(line)
    rows.sort(key=lambda row: -heights[row])
    leads = [
        points[row] for row in rows[:24] if not is_noise(surface, points[row], heights.item(row))
    ]
    near = ladders[[2, 2 + len(FEW)], 0]
    return leads, bool((heights[np.isin(points[:, 0], near)] < top.height - 10).all())


def _ladders(top: Maximum, distances: Array) -> Array:
    """For each parameter (a column), the values at these distances in standard errors."""
    chart = Chart(top.surface, top.theta)
    errors = np.where(chart.curved, 0.1, 0.1 * np.abs(top.theta[chart.moving]))
    if top.steps is not None and top.kind is Kind.PEAK:
        units = np.abs(top.steps).max(axis=1)
        inverse = np.linalg.inv(top.steps / units[:, None])
        errors = units / np.sqrt(probe_size(top.height) * (inverse**2).sum(axis=0))
    u = distances[:, None] * errors
    return chart.point(np.where(chart.curved, u.clip(-12, 12), u))


def _bumps(outwards: Array) -> np.ndarray:
    """Which heights, on the way out from the top, are local maxima beyond a valley."""
    beyond_valley = outwards > np.minimum.accumulate(outwards) + VALLEY + 1e-9 * np.abs(outwards)
    if beyond_valley.any():
        padded = np.r_[math.inf, outwards, -math.inf]
        beyond_valley &= (padded[:-2] < outwards) & (outwards >= padded[2:]) & (outwards < math.inf)
    return beyond_valley


def _across_valleys(top: Maximum, starts: Starts) -> Iterator[Array]:
    """Good starting points from which the way to the top leads downhill at some stage."""
    if len(top.theta) == 1:
        return
    (points, heights), chart = starts.scan, Chart(top.surface, top.theta)
    rows = np.argsort(-heights)[:6]
    rows = rows[np.isfinite(heights[rows])]
    shares = np.array([[0.75], [0.5], [0.25]])
    paths = shares * (points[rows] - top.theta)[:, None] + top.theta
    u = shares * chart.coordinates(points[rows])[:, None]
    paths[..., chart.moving] = chart.point(u)[..., chart.moving]
    along = top.surface.heights(paths.reshape(-1, len(top.theta))).reshape(len(rows), 3)
    dips = np.diff(along, prepend=heights[rows, None]).min(axis=1, initial=0) < -VALLEY
    for row in rows[dips]:
        if top.surface(points[row]) > -math.inf:
            yield points[row]


def _scattered(starts: Starts, landmarks: Landmarks) -> Array:
    """Good starting points that differ from each other, with locations all over the data."""
    surface, k, rng = starts.surface, len(starts.plain), np.random.default_rng(0)
    points = starts.mixtures(240)[0]
    observed = rng.choice(landmarks.columns.ravel(), points.shape)
    spread_out = surface.low + rng.random(points.shape) * (surface.high - surface.low)
    others = np.where(np.isfinite(spread_out), spread_out, observed)
    usable = (surface.low < others) & (others < surface.high) & (rng.random(points.shape) < 0.6)
    points = np.where(usable, others, points)[:240]
    heights = surface.heights(points)
    # The best of each small group, since the best of all are alike.
    groups = np.where(heights < math.inf, heights, -math.inf).reshape(12 if k > 2 else 6, -1)
    rows = groups.argmax(axis=1) + groups.shape[1] * np.arange(len(groups))
    return points[rows[np.isfinite(heights[rows])]]
