"""A function on a box, and coordinates in which the walls of the box are infinitely far away."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from courselib.inference.inputs import Array
from courselib.inference.numerical.accuracy import EPS
from courselib.inference.numerical.extrapolation import limit_at_bound

# A function of many points at once: one point in each row, and one value for each.
Heights = Callable[[Array], Array]


class Surface:
    """A function to maximise: -inf outside its bounds and wherever it is undefined.

    On a bound it is the limit from inside, since a formula like 0 * log(0) fails there. If it is
    `costly`, its time goes by the number of points and not by the number of calls.
    """

    def __init__(self, function: Heights, low: Array, high: Array, costly: bool = False) -> None:
        self.function, self.low, self.high, self.costly = function, low, high, costly
        self._formula_holds: dict[bytes, bool] = {}

    def __call__(self, theta: Array) -> float:
        return self.heights(theta[None]).item()

    def heights(self, points: Array) -> Array:
        if np.count_nonzero((self.low < points) & (points < self.high)) == points.size:
            return np.fmax(self.function(points), -math.inf)
        allowed = ((self.low <= points) & (points <= self.high) & np.isfinite(points)).all(axis=1)
        heights = np.full(len(points), -math.inf)
        if allowed.any():
            heights[allowed] = self.function(points[allowed])
        rows = np.flatnonzero(allowed & self.on_bound(points).any(axis=1))
        for row, inward in zip(rows, self.inward(points[rows]), strict=True):
            heights[row] = self._on_bound(points[row], inward, heights[row])
        return np.fmax(heights, -math.inf)

    def holding(self, theta: Array, free: list[int]) -> "Surface":
        """The same function of only the `free` entries of theta."""
        if len(free) == len(theta):
            return self
        held_inside = not np.delete(self.on_bound(theta), free).any()
        whole = self.function if held_inside else self.heights
        return Surface(holding(whole, theta, free), self.low[free], self.high[free], self.costly)

    def within(self, low: Array, high: Array) -> "Surface":
        """The same function with other bounds."""
        return Surface(self.function, low, high, self.costly)

    def above(self, position: int, low: float) -> "Surface":
        """The same function with one lower bound moved."""
        return self.within(with_entry(self.low, position, low), self.high)

    def on_bound(self, theta: Array) -> np.ndarray:
        return (theta == self.low) | (theta == self.high)

    def inward(self, theta: Array) -> Array:
        """+1 on a lower bound, -1 on an upper bound, 0 elsewhere."""
        return (theta == self.low) * 1.0 - (theta == self.high)

    def limit(self, theta: Array) -> float:
        """The value approached from inside at a point on a bound; NaN if that cannot be told."""
        inward = self.inward(theta)
        room = float((self.high - self.low)[inward != 0].min()) / 2
        return limit_at_bound(self.function, theta, inward, room)

    def hole_at(self, theta: Array) -> int | None:
        """An entry at which the formula divides by zero, as (1 + a * z) ** (1 / a) does at 0."""
        suspects = np.flatnonzero(self.may_divide_by_zero(theta)).tolist()
        if suspects and self.fails(theta[None]):
            for j in suspects:
                if not self.fails(along_axis(theta, j, [theta[j] + 1e-6])):
                    return j
        return None

    def may_divide_by_zero(self, theta: Array) -> np.ndarray:
        """Which entries are 0 or 1, the values at which formulas do, and off their bounds."""
        return ((theta == 0) | (theta == 1)) & (self.low < theta) & (theta < self.high)

    def fails(self, points: Array) -> bool:
        """Whether the formula is NaN, or divides by zero, at any of the points."""
        try:
            with np.errstate(all="ignore", divide="raise"):
                return bool(np.isnan(self.function(points)).any())
        except FloatingPointError:
            return True

    def _on_bound(self, theta: Array, inward: Array, value: float) -> float:
        side = inward.tobytes()
        if value == math.inf or (value > -math.inf and self._formula_holds.get(side)):
            return value
        limit = self.limit(theta)
        if not math.isfinite(value):
            return limit
        if not math.isfinite(limit):
            return value if self._formula_holds.get(side, True) else limit
        # A finite value can be wrong too: (1 + a) ** (1 / a) is 1 at a = 0.
        if 1e-3 + 1e-6 * abs(value) < abs(limit - value):
            self._formula_holds[side] = False
        return value if self._formula_holds.setdefault(side, True) else limit


class Chart:
    """Coordinates u around theta for the parameters that are off their bounds.

    They are on the log scale beside one bound, on the logit scale between two, else linear.
    """

    def __init__(self, surface: Surface, theta: Array, moving: np.ndarray | None = None) -> None:
        self.surface, self.theta = surface, theta
        above, below = theta - surface.low, surface.high - theta
        self.moving = np.minimum(above, below).nonzero()[0] if moving is None else moving
        self.pull_low, self.pull_high = 1 / above[self.moving], 1 / below[self.moving]
        self.curved = self.pull_low + self.pull_high > 0

    def __call__(self, u: Array) -> float:
        return self.surface(self.point(u))

    def heights(self, u: Array) -> Array:
        return self.surface.heights(self.point(u))

    def point(self, u: Array) -> Array:
        """The parameters at u, or at each of its rows."""
        # Written as a change to theta, which keeps every digit of a small step from 1e9.
        curved = np.expm1(u) / (self.pull_low + np.exp(u) * self.pull_high)
        change = np.where(self.curved, curved, u)
        if len(self.moving) == len(self.theta):
            return self.theta + change
        theta = np.tile(self.theta, (*u.shape[:-1], 1))
        theta[..., self.moving] += change
        return theta

    def coordinates(self, points: Array) -> Array:
        """The inverse of `point`."""
        change = (points - self.theta)[..., self.moving]
        curved = np.log1p(change * self.pull_low) - np.log1p(-change * self.pull_high)
        return np.where(self.curved, curved, change)

    def straighten(self, which: np.ndarray) -> None:
        """Make some of the coordinates linear."""
        self.curved = self.curved & ~which

    def slope(self) -> Array:
        """d theta / du."""
        return np.where(self.curved, 1 / (self.pull_low + self.pull_high), 1.0)

    def bend(self) -> Array:
        """The second derivative of theta in u, over the first."""
        return np.where(self.curved, (self.pull_low - self.pull_high) * self.slope(), 0.0)

    def reach(self, u: Array) -> Any:
        """The longest part of a step, or of each column of steps, on a log or logit scale."""
        return np.maximum.reduce(np.abs(u[self.curved]), initial=1e-300)


def trusted_range(surface: Surface, inside: float) -> tuple[float, float]:
    """How far towards each bound a function of one variable is more than rounding error."""
    chart, ends = Chart(surface, np.array([inside])), [surface.low.item(), surface.high.item()]
    for side, sign in enumerate((-1, 1) if chart.curved.item() else ()):
        u = sign * np.arange(50.0)[:, None] + 1.1e-5 * np.arange(5)
        values = chart.point(u.reshape(-1, 1))
        heights = surface.heights(values).reshape(u.shape)
        noisy = np.abs(np.diff(heights, 3)).max(axis=1) > 1e-6 + 1e-10 * np.abs(heights[:, 0])
        noisy = noisy[:-1] & noisy[1:]  # A corner is rough at one place only.
        if noisy.any():
            ends[side] = values.item(5 * noisy.argmax())
    return ends[0], ends[1]


def holding(function: Heights, theta: Array, free: list[int]) -> Heights:
    """A function of all the entries of theta as one of only the `free` entries."""

    return lambda points: function(along_axis(theta, free, points))


def rounding(value: float) -> float:
    """A change in a log-likelihood of this size that may be no more than rounding."""
    return 1e-12 + 32 * EPS * abs(value)


def with_entry(theta: Array, position: int | list[int], value: Any) -> Array:
    changed = theta.copy()
    changed[position] = value
    return changed


def along_axis(theta: Array, position: int | list[int], values: Any) -> Array:
    """Copies of theta, with each of the values in turn at a position, or at several."""
    points = np.empty((len(values), len(theta)))
    points[:] = theta
    points[:, position] = values
    return points


def find_step(effect: Callable[[float], float], target: float, longest: float = 1e100) -> float:
    """A step whose effect, which grows with it, is within a factor of ten of the target."""
    short, long, step = 0.0, math.inf, min(1.0, longest)
    for _ in range(40):
        size = abs(effect(step)) / target
        if 0.1 <= size <= 10 or (size < 1 and step == longest):
            return step
        short, long = (step, long) if size < 1 else (short, step)
        if long < 2 * short:
            break
        if short > 0 and long < math.inf:
            step = math.sqrt(short * long)
        else:
            factor = max(size, 1e-8) ** -0.5 if size < 1e8 else 1e-4
            step = min(step * factor, longest)
    # The effect jumps over the target: to a wall, or from a step too short for a float to take.
    return long if long < math.inf and math.isfinite(effect(long)) else short or step
