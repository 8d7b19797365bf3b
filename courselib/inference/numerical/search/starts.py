"""Where to begin a search, and where the data themselves bound a parameter."""

import math
from collections.abc import Iterator
from functools import cache, cached_property

import numpy as np

from courselib.inference.inputs import Array
from courselib.inference.numerical.search.newton import noise
from courselib.inference.numerical.surface import Surface, along_axis, with_entry


class Landmarks:
    """Values in the data, and made from them, that a parameter might be close to."""

    def __init__(self, x: Array) -> None:
        self.n, self.columns = len(x), np.sort(x.reshape(len(x), -1).T)
        self.locations, self.scales = [0.0], [1.0]
        for column in self.columns:
            some = column[:: 1 + self.n // 512]
            size = float(np.abs(some).sum()) / len(some)
            deviations = some - some.sum() / len(some)
            spread = math.sqrt(deviations @ deviations / len(some))
            least, lower, median, upper, most = spaced(column, 5).tolist()
            margin = spread or size or 1.0
            self.locations += [median, lower, upper, least - margin, most + margin, least / 2]
            self.scales += [size, spread, spread * spread, 2 * (most - least), (upper - lower) / 2]
            if size:
                self.locations += [math.log(size), -math.log(size)]
                self.scales += [1 / size, 1 / margin]

    @cached_property
    def pooled(self) -> Array:
        """All the values in the data, in order."""
        if len(self.columns) == 1:
            return self.columns[0]
        return np.sort(self.columns[:, :: 1 + self.n // 512], axis=None)

    @cached_property
    def values(self) -> Array:
        """The distinct values in the data, in order."""
        return np.unique(self.columns)

    def options(self, low: float, high: float) -> list[float]:
        """Starting values for a parameter with these bounds, the default first."""
        if math.isfinite(low) and math.isfinite(high):
            values = [low + (high - low) * share for share in (0.5, 0.1, 0.9, 0.3, 0.7)]
            values += [low + scale for scale in self.scales]
        elif math.isfinite(low):
            values = [low + scale for scale in self.scales] + [low + abs(low)]
        elif math.isfinite(high):
            values = [high - scale for scale in self.scales] + [high - abs(high)]
        else:
            values = [0.0, 1.0, -1.0]
        return [value for value in dict.fromkeys(values + self.locations) if low < value < high]


def spaced(values: Array, count: int) -> Array:
    """`count` of the values, evenly spaced from the first to the last."""
    return values[np.arange(count) * (len(values) - 1) // (count - 1)]


class Starts:
    """Starting points, mixed from the landmarks."""

    def __init__(self, surface: Surface, landmarks: Landmarks) -> None:
        self.surface, self.landmarks, self.n = surface, landmarks, landmarks.n
        bounds = zip(surface.low.tolist(), surface.high.tolist(), strict=True)
        self.options = [landmarks.options(low, high) for low, high in bounds]
        self.default = np.array([values[0] for values in self.options])

    def __iter__(self) -> Iterator[Array]:
        """The most promising first."""
        order = list(range(len(self.default)))
        best = self._best(*self.scan, self.default, -math.inf)[0]
        if len(order) == 1:
            yield best
            return
        yield self._improve(best, order, rounds=1)
        yield self._improve(self.default, order)
        yield self._improve(self.default, order[::-1])
        last = self._best(*self.mixtures(400), self.default, -math.inf)[0]
        yield (last := self._improve(last, order[::-1]))
        # A t's degrees of freedom have no units, and at 1e8 they start on an endless plateau.
        for j in order:
            trial = with_entry(last, j, self.default[j])
            last = trial if self.surface(trial) > self.surface(last) - self.n else last
        yield last

    @cached_property
    def scan(self) -> tuple[Array, Array]:
        """A first batch of points, and their heights."""
        if len(self.options) == 1:
            points = np.array(self.options).T
            return points, self.surface.heights(points)
        return self.mixtures(16 * min(len(self.options), 5))

    def mixtures(self, count: int) -> tuple[Array, Array]:
        """Points that take an option for each parameter at random, and their heights."""
        shares = _shares(count, len(self.options))
        points = np.empty(shares.shape)
        for j, values in enumerate(self.options):
            points[:, j] = np.array(values)[(shares[:, j] * len(values)).astype(int)]
        return points, self.surface.heights(points)

    def _improve(self, theta: Array, order: list[int], rounds: int = 3) -> Array:
        """Try every option for one parameter at a time."""
        height = self.surface(theta)
        for _ in range(rounds):
            before = height
            for j in order:
                points = along_axis(theta, j, self.options[j])
                theta, height = self._best(points, self.surface.heights(points), theta, height)
            if height == before:
                break
        return theta

    def _best(
        self, points: Array, heights: Array, theta: Array, height: float
    ) -> tuple[Array, float]:
        """The highest of the points, or theta if none is higher but by an accident of rounding."""
        for row in np.argsort(-heights):
            if not heights[row] > height:
                break
            if heights[row] < math.inf and not is_noise(self.surface, points[row], heights[row]):
                return points[row], heights.item(row)
        return theta, height


def is_noise(surface: Surface, theta: Array, height: float) -> bool:
    """Whether the height at theta is an accident of rounding, or of dividing by zero."""
    if surface.hole_at(theta) is not None:
        return True
    distances = np.minimum(theta - surface.low, surface.high - theta).tolist()
    if all(1e-6 < each < 1e6 or each == math.inf for each in distances):
        return False  # Nothing here is large enough to cancel badly.
    return noise(surface, theta) > 1e-2 + 1e-9 * abs(height)


@cache
def _shares(count: int, k: int) -> Array:
    """Random numbers in [0, 1), of which many are 0 so that many parameters keep their default."""
    rng = np.random.default_rng(0)
    shares = rng.random((count, k))
    kept = rng.random((count, k)) < np.linspace(0, 1 - 1 / k, count)[:, None]
    return np.vstack([np.zeros(k), np.where(kept, 0, shares)])


def within_support(surface: Surface, theta: Array, landmarks: Landmarks) -> Surface:
    """Tighten the bounds where a parameter cannot pass the data, like a Pareto's minimum."""
    bounds = list(enumerate(zip(surface.low.tolist(), surface.high.tolist(), strict=True)))
    edges = [
        (j, edge, outward * max(8 * math.ulp(edge), 1e-140))
        for least, most in landmarks.columns[:, [0, -1]].tolist()
        for edge, outward in ((least, 1), (most, -1))
        for j, (low, high) in bounds
        if low < edge < high
    ]
    if not edges:
        return surface
    outside = np.array([with_entry(theta, j, edge + nudge) for j, edge, nudge in edges])
    low, high, tightened = surface.low.copy(), surface.high.copy(), False
    for (j, edge, nudge), height in zip(edges, surface.heights(outside).tolist(), strict=True):
        if height == -math.inf and _is_edge(surface, theta, j, edge, nudge):
            (high if nudge > 0 else low)[j], tightened = edge, True
    return surface.within(low, high) if tightened else surface


def _is_edge(surface: Surface, theta: Array, j: int, edge: float, nudge: float) -> bool:
    """Whether the edge stays put as the others move: that of h in |x - m| < h does not."""
    room = np.minimum(theta - surface.low, surface.high - theta)
    sizes = np.minimum(np.abs(theta) + abs(edge), room)
    moved = theta + 1e-9 * sizes * np.sqrt(2 + np.arange(len(theta)))
    inside, outside = surface.heights(along_axis(moved, j, [edge - nudge, edge + nudge]))
    return bool(inside > outside == -math.inf)
