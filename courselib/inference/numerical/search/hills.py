"""Look for other maxima than the one that a search has found."""

import math
from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from courselib.inference.inputs import Array
from courselib.inference.numerical.differences import probe_size
from courselib.inference.numerical.search.corners import among_observations
from courselib.inference.numerical.search.newton import Finding, Maximum, climb
from courselib.inference.numerical.search.starts import Landmarks, Starts, is_noise, spaced
from courselib.inference.numerical.surface import Chart, along_axis

# Distances from the top, in standard errors, for a first look and for a close one.
FEW = np.array([2, 4, 7, 12, 25, 80, 1000.0])
MANY = np.r_[np.arange(0.5, 10, 0.5), np.arange(10, 100, 1.5), 100 * 1.2 ** np.arange(40)]
# The least dip that makes two hills of one.
VALLEY = 1e-3


def all_hills(found: list[Maximum], starts: Starts) -> list[Maximum]:
    """These maxima and any others, the best first.

    A first look along each axis, and towards the best starting points, usually shows one hill.
    Only if it does not is the surface searched closely.
    """
    hills = Hills(found, starts.landmarks)
    if hills.best.attained:
        leads, steep = _along_axes(hills.best, starts, closely=False)
        for theta in [*leads[:3], *islice(_across_valleys(hills.best, starts), 2)]:
            hills.climb_from(theta)
        if len(hills.found) == 1 and steep:
            return hills.found
    if len(starts.default) > 1:
        for theta in _scattered(starts):
            hills.climb_from(theta)
    for _ in range(5):
        best = hills.best
        leads = _along_axes(best, starts, closely=True)[0][:16]
        for theta in [*leads, *islice(_across_valleys(best, starts), 3)]:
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
        found = among_observations(climb(self.best.surface, theta, iterations=50), self.landmarks)
        if found.attained or found.kind is Finding.PLATEAU:
            self.add(found)

    def add(self, new: Maximum) -> None:
        if self.found and is_noise(new.surface, new.theta, new.height):
            return
        if not any(_same(new, old) for old in self.found):
            self.found.append(new)
            self.found.sort(key=_preference, reverse=True)


def _preference(found: Maximum) -> float:
    """Of equal maxima, such as those at sd and -sd, the positive one is what was meant."""
    return merit(found) + 1e-8 * (found.theta > 0).sum()


def merit(found: Maximum) -> float:
    """The height, but a true peak is of more use than a spike, like a mixture's on one point."""
    if found.kind is Finding.UNBOUNDED:
        return -math.inf
    return found.height if found.attained else found.height - 1e-6


def _same(one: Maximum, other: Maximum) -> bool:
    if not abs(one.height - other.height) < 1e-6 + 1e-12 * abs(one.height):
        return False
    if not (one.attained and other.attained):
        return one.attained == other.attained
    between = one.theta + np.array([[0.3], [0.5], [0.8]]) * (other.theta - one.theta)
    return bool(one.surface.heights(between).min() > one.height - VALLEY)


def _along_axes(top: Maximum, starts: Starts, closely: bool) -> tuple[list[Array], bool]:
    """Other local maxima on the line through the top in each parameter, the highest first.

    And whether it looks like a single hill, as it does not if its sides flatten while still high.
    """
    surface, theta, distances = top.surface, top.theta, MANY if closely else FEW
    ladders = _ladders(top, np.concatenate([-distances, distances]))
    lines = [_line(top, j, starts, ladders[:, j], closely) for j in range(len(theta))]
    points = np.concatenate([along_axis(theta, j, line) for j, line in enumerate(lines)])
    heights, first, rows, steep = surface.heights(points), 0, [], True
    for j, line in enumerate(lines):
        middle, along = line.index(theta.item(j)), heights[first : first + len(line)].tolist()
        rows += [first + middle - i for i in _bumps(along[middle::-1])]
        rows += [first + middle + i for i in _bumps(along[middle:])]
        first += len(line)
        if len(theta) == 1 or (surface.low[j], surface.high[j]) == (-math.inf, math.inf):
            known = dict(zip(line, along, strict=True))
            for side in ladders[:, j].reshape(2, -1)[:, 1:4].tolist():
                falls = top.height - np.array([known.get(value, -math.inf) for value in side])
                steep = steep and not _flattens(falls)
    rows.sort(key=lambda row: -heights[row])
    leads = [points[row] for row in rows[:24] if not is_noise(surface, points[row], heights[row])]
    return leads, steep


def _line(top: Maximum, j: int, starts: Starts, ladder: Array, closely: bool) -> list[float]:
    """The values at which to try parameter j, in order."""
    low, high = top.surface.low.item(j), top.surface.high.item(j)
    if closely:
        count = 64 if starts.n > 5000 and top.surface.costly else 400
    else:
        count = 32 if len(top.theta) == 1 else 8
    values = starts.options[j] + spaced(starts.landmarks.pooled, count).tolist() + ladder.tolist()
    if high - low < math.inf:
        values += (low + (high - low) * (np.arange(2 * count) + 0.5) / (2 * count)).tolist()
    return sorted({value for value in values if low < value < high} | {top.theta.item(j)})


def _flattens(falls: Array) -> bool:
    """Whether, by 4, 7 and 12 standard errors, the function is still high and no longer concave."""
    return bool(falls[1] < 15 and (np.diff(falls / FEW[1:4]) < -0.01).any())


def _ladders(top: Maximum, distances: Array) -> Array:
    """For each parameter (a column), the values at these distances in standard errors."""
    chart = Chart(top.surface, top.theta)
    errors = np.where(chart.curved, 0.1, 0.1 * np.abs(top.theta[chart.moving]))
    if top.steps is not None and top.kind is Finding.PEAK:
        units = np.abs(top.steps).max(axis=1)
        inverse = np.linalg.inv(top.steps / units[:, None])
        errors = units / np.sqrt(probe_size(top.height) * (inverse**2).sum(axis=0))
    u = distances[:, None] * errors
    return chart.point(np.where(chart.curved, u.clip(-12, 12), u))


def _bumps(outwards: list[float]) -> Iterator[int]:
    """Which heights, on the way out from the top, are local maxima beyond a valley."""
    lowest, padded = outwards[0], [*outwards, -math.inf]
    for i, height in enumerate(outwards):
        lowest = min(lowest, height)
        beyond_valley = lowest + VALLEY + 1e-9 * abs(height) < height
        if beyond_valley and padded[i - 1] < height >= padded[i + 1]:
            yield i


def _across_valleys(top: Maximum, starts: Starts) -> Iterator[Array]:
    """Fairly high points from which the way to the top leads downhill at some stage."""
    if len(top.theta) == 1:
        return
    surface, lowest = top.surface, top.height - 10 - starts.n
    points, heights = starts.scan
    best = np.argsort(-heights)[:4]
    points = np.array([*_mirror_images(top), *points[best[heights[best] > lowest + starts.n / 2]]])
    if not len(points):
        return
    chart, shares = Chart(surface, top.theta), np.array([[1], [0.75], [0.5], [0.25]])
    paths = top.theta + shares * (points - top.theta)[:, None]
    u = shares * chart.coordinates(points)[:, None]
    paths[..., chart.moving] = chart.point(u)[..., chart.moving]
    along = surface.heights(paths.reshape(-1, len(top.theta))).reshape(len(points), -1)
    leads = (along[:, 0] > lowest) & (np.diff(along) < -VALLEY).any(axis=1)
    yield from points[leads][np.argsort(-along[leads, 0])]


def _mirror_images(top: Maximum) -> Iterator[Array]:
    """The top with two like parameters exchanged, as a mixture's means may be, or both negated."""
    theta, bounds = top.theta, list(zip(top.surface.low, top.surface.high, strict=True))
    alike = [[i, j] for i, j in combinations(range(len(theta)), 2) if bounds[i] == bounds[j]]
    for pair in alike[:10]:
        for values in (theta[pair[::-1]], -theta[pair]):
            if bounds[pair[0]][0] < values.min() and values.max() < bounds[pair[0]][1]:
                image = theta.copy()
                image[pair] = values
                yield image


def _scattered(starts: Starts) -> Array:
    """Good starting points that differ from each other, with locations all over the data."""
    surface, rng = starts.surface, np.random.default_rng(0)
    points = starts.mixtures(240)[0]
    observed = rng.choice(starts.landmarks.columns.ravel(), points.shape)
    spread_out = surface.low + rng.random(points.shape) * (surface.high - surface.low)
    others = np.where(np.isfinite(spread_out), spread_out, observed)
    usable = (surface.low < others) & (others < surface.high) & (rng.random(points.shape) < 0.6)
    points = np.where(usable, others, points)[:240]
    heights = surface.heights(points)
    # The best of each small group, since the best of all are alike.
    groups = np.where(heights < math.inf, heights, -math.inf).reshape(12, -1)
    rows = groups.argmax(axis=1) + groups.shape[1] * np.arange(len(groups))
    return points[rows[np.isfinite(heights[rows])]]
