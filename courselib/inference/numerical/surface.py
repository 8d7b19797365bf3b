"""A function on a box, and coordinates in which the walls of the box are infinitely far away."""

import math
from collections.abc import Callable

import numpy as np

from ..inputs import Array
from .accuracy import EPS


class Surface:
    """A function to maximise: -inf outside its bounds and wherever it is undefined."""

    def __init__(self, function: Callable[[Array], float], low: Array, high: Array) -> None:
        self.function, self.low, self.high = function, low, high

    def __call__(self, theta: Array) -> float:
        if np.count_nonzero((self.low <= theta) & (theta <= self.high)) < len(theta):
            return -math.inf
        value = self._defined(theta)
        if value == -math.inf and self.on_bound(theta).any():
            return self._limit(theta)
        return value

    def on_bound(self, theta: Array) -> np.ndarray:
        return (theta == self.low) | (theta == self.high)

    def inward(self, theta: Array) -> Array:
        """+1 on a lower bound, -1 on an upper bound, 0 elsewhere."""
        return (theta == self.low) * 1.0 - (theta == self.high)

    def _defined(self, theta: Array) -> float:
        value = self.function(theta)
        return -math.inf if math.isnan(value) else value

    def _limit(self, theta: Array) -> float:
        """The value approached from inside, since a formula like 0 * log(0) fails on a bound."""
        inward, ulp = self.inward(theta), np.spacing(abs(theta))
        try:
            near, nearer, nearest = (
                self._defined(theta + inward * np.maximum(ulps * ulp, tiny))
                for ulps, tiny in ((64, 1e-100), (16, 1e-120), (4, 1e-140))
            )
        except ValueError:  # Such as a covariance matrix that is all but singular.
            return -math.inf
        if abs(nearest - nearer) < 1e-2:
            return round(nearest, 100) + 0.0
        rising_steadily = nearest - nearer > (nearer - near) / 2 > 0
        return math.inf if rising_steadily else -math.inf


class Chart:
    """Coordinates u around theta for the parameters that are off their bounds.

    They are on the log scale beside one bound, on the logit scale between two, else linear.
    """

    def __init__(self, surface: Surface, theta: Array, moving: np.ndarray | None = None) -> None:
        self.surface, self.theta = surface, theta
        self.moving = np.flatnonzero(~surface.on_bound(theta)) if moving is None else moving
        self.pull_low = 1 / (theta - surface.low)[self.moving]
        self.pull_high = 1 / (surface.high - theta)[self.moving]
        self.curved = self.pull_low + self.pull_high > 0

    def __call__(self, u: Array) -> float:
        return self.surface(self.point(u))

    def point(self, u: Array) -> Array:
        # Written as a change to theta, which keeps every digit of a small step from 1e9.
        curved = np.expm1(u) / (self.pull_low + np.exp(u) * self.pull_high)
        theta = self.theta.copy()
        theta[self.moving] += np.where(self.curved, curved, u)
        return theta

    def straighten(self, which: np.ndarray) -> None:
        """Make some of the coordinates linear."""
        self.curved = self.curved & ~which

    def slope(self) -> Array:
        """d theta / du."""
        return np.where(self.curved, 1 / (self.pull_low + self.pull_high), 1.0)

    def bend(self) -> Array:
        """The second derivative of theta in u, over the first."""
        return np.where(self.curved, (self.pull_low - self.pull_high) * self.slope(), 0.0)

    def reach(self, u: Array) -> float:
        """The longest part of a step that is on a log or logit scale."""
        return float(np.abs(u[self.curved]).max(initial=1e-300))


def rounding(value: float) -> float:
    """A change in a log-likelihood of this size that may be no more than rounding."""
    return 1e-12 + 32 * EPS * abs(value)


def with_entry(theta: Array, position: int, value: float) -> Array:
    changed = theta.copy()
    changed[position] = value
    return changed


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
