"""Where to begin a search, and where the data themselves bound a parameter."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ..inputs import Array
from .surface import Surface, rounding, with_entry


def guesses(surface: Surface, x: Array) -> Iterator[Array]:
    """Starting points mixed from the data's locations and scales, the cheapest to find first."""
    locations, scales = _landmarks(x)
    options = [
        _options(low, high, locations, scales)
        for low, high in zip(surface.low, surface.high, strict=True)
    ]
    order, rng = list(range(len(options))), np.random.default_rng(0)

    def best_of_many() -> Array:
        return max(np.column_stack([rng.choice(values, 200) for values in options]), key=surface)

    plain = np.array([values[0] for values in options])
    yield _improve(surface, plain if surface(plain) > -math.inf else best_of_many(), options, order)
    if len(options) > 1:
        yield _improve(surface, plain, options, order[::-1])
        last = _improve(surface, best_of_many(), options, order[::-1])
        yield last
        # A t's degrees of freedom have no units, and at 1e8 they start on an endless plateau.
        for j in order:
            if surface(trial := with_entry(last, j, plain[j])) > surface(last) - len(x):
                last = trial
        yield last


def _improve(surface: Surface, theta: Array, options: list[list[float]], order: list[int]) -> Array:
    """Try every option for one parameter at a time."""
    height = surface(theta)
    for _ in range(min(len(theta), 3)):
        before = height
        for j in order:
            for value in options[j]:
                trial = with_entry(theta, j, value)
                if height < (found := surface(trial)) < math.inf and not _noisy(surface, trial, j):
                    theta, height = trial, found
        if height == before:
            break
    return theta


def _noisy(surface: Surface, theta: Array, j: int) -> bool:
    """Whether the height here is an accident of rounding, as in a difference of huge gammalns."""
    if math.isinf(surface.low[j]):
        return False  # A location is as fine as the data, however large.
    nearby = theta[j] + np.spacing(theta[j]) * np.arange(0, 35, 7)
    heights = np.array([surface(with_entry(theta, j, value)) for value in nearby])
    return bool(1e-2 + 1e-9 * abs(heights[0]) < np.abs(np.diff(heights, 2)).max() < math.inf)


def other_hills(surface: Surface, theta: Array, x: Array) -> Iterator[Array]:
    """High points to which the way from a summit is not concave, as in a Cauchy likelihood."""
    values, height = np.unique(x), surface(theta)
    values = values[:: math.ceil(len(values) / 16)]
    for j in np.flatnonzero(np.isinf(surface.low) & np.isinf(surface.high)).tolist():
        for value in values:
            if surface(trial := with_entry(theta, j, value)) > height - 2:
                path = [surface(point) for point in np.linspace(theta, trial, 5)]
                if np.diff(path, 2).max() > 1e-3:
                    yield trial


def within_support(surface: Surface, theta: Array, x: Array) -> Surface:
    """Tighten the bounds where a parameter cannot pass the data, like a Pareto's minimum."""
    if surface(theta) == -math.inf:
        return surface
    low, high = surface.low.copy(), surface.high.copy()
    for column in x.reshape(len(x), -1).T:
        for edge, outward, bounds in ((column.min(), 1, high), (column.max(), -1, low)):
            nudge = outward * max(8 * np.spacing(abs(edge)), 1e-140)
            for j in np.flatnonzero((low < edge) & (edge < high)).tolist():
                if surface(with_entry(theta, j, edge + nudge)) == -math.inf and (
                    surface(with_entry(theta, j, edge - nudge)) > -math.inf
                ):
                    bounds[j] = edge
    return Surface(surface.function, low, high)


def flat_top(surface: Surface, theta: Array, x: Array) -> tuple[int, float] | None:
    """A parameter that is equally good anywhere between two observations, and their midpoint.

    This is the Laplace location when n is even, and the midpoint is the usual median.
    """
    values, height = np.unique(x), surface(theta)
    for j, place in enumerate(np.searchsorted(values, theta).tolist()):
        for low, high in pairwise(values[max(place - 2, 0) : place + 2].tolist()):
            middle, gap = (low + high) / 2, high - low
            top = surface(with_entry(theta, j, middle))
            if not height - rounding(height) <= top < math.inf:
                continue
            points = (low, high, low - gap, high + gap)
            falls = [top - surface(with_entry(theta, j, point)) for point in points]
            if max(map(abs, falls[:2])) <= rounding(top) and min(falls[2:]) > 1e3 * rounding(top):
                return j, middle
    return None


def _landmarks(x: Array) -> tuple[list[float], list[float]]:
    """Values that a location parameter, and a scale or rate parameter, might be close to."""
    locations, scales = [0.0], [1.0]
    for column in np.sort(x.reshape(len(x), -1).T):
        size, spread = np.abs(column).mean(), column.std()
        margin = spread or size or 1.0
        quartiles = column[[len(column) // 2, len(column) // 4, 3 * len(column) // 4]]
        locations += [*quartiles, column[0] - margin, column[-1] + margin, column[0] / 2]
        locations += [np.log(size), -np.log(size)]
        scales += [size, 1 / size, spread, 1 / spread, spread**2, 2 * np.ptp(column)]
    return locations, scales


def _options(low: float, high: float, locations: list[float], scales: list[float]) -> list[float]:
    if math.isfinite(low) and math.isfinite(high):
        values = [low + (high - low) * share for share in (0.5, 0.1, 0.9)]
        values += [low + scale for scale in scales]
    elif math.isfinite(low):
        values = [low + scale for scale in scales] + [low + abs(low)]
    elif math.isfinite(high):
        values = [high - scale for scale in scales] + [high - abs(high)]
    else:
        values = [0.0, 1.0, -1.0]
    return [value for value in dict.fromkeys(values + locations) if low < value < high]
