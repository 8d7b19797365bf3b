"""The posterior of one parameter, known only by its log-density up to a constant."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from courselib.inference.inputs import Array, UndefinedError, as_level
from courselib.inference.numerical.integration.quadrature import LogPdf, Panels


class Posterior:
    """The posterior of one parameter, with the methods of a frozen SciPy distribution."""

    def __init__(
        self, log_density: LogPdf, low: float, high: float, landmarks: Sequence[float]
    ) -> None:
        self._log_density, self._low, self._high = log_density, low, high
        with np.errstate(all="ignore"):
            # Floats are too coarse beside an end such as 1 to follow a spike there, so the last
            # sliver is integrated as the power law that the density has become.
            slivers = [self._sliver(low, high), self._sliver(high, low)]
            (first, _), (last, _) = slivers
            self._panels = panels = Panels(self._inside(first, last), low, high, landmarks)
            self._below, above = (float(np.exp(mass - panels.top)) for _, mass in slivers)
        self._nodes = np.r_[panels.nodes.ravel(), [v for v in (low, high) if math.isfinite(v)]]
        ends = [mass for mass, v in ((self._below, low), (above, high)) if math.isfinite(v)]
        masses = np.r_[panels.masses.ravel(), ends]
        self._total = float(masses.sum())
        if not 0 < self._total < math.inf or not self._converges(masses):
            raise UndefinedError(
                "The posterior is improper: likelihood times prior has no finite integral. "
                "Use a proper prior."
            )
        self._weights = masses / self._total
        self._cumulative = np.cumsum(np.r_[self._below, panels.masses.sum(axis=1)]) / self._total

    def mean(self) -> float:
        """The expected value."""
        return self._panels.centre + self._moment(self._panels.centre, 1, "mean")

    def var(self) -> float:
        """The variance."""
        return self._moment(self.mean(), 2, "variance")

    def std(self) -> float:
        """The standard deviation."""
        return math.sqrt(self.var())

    def median(self) -> float:
        """The value with half of the probability on each side."""
        return float(self.ppf(0.5))

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The interval that leaves (1 - level) / 2 of the probability in each tail."""
        tail = (1 - as_level(level)) / 2
        low, high = self.ppf([tail, 1 - tail]).tolist()
        return low, high

    def pdf(self, value: ArrayLike) -> Any:
        """The density at a value, or at each of many."""
        values = np.asarray(value, dtype=float)
        with np.errstate(all="ignore"):
            heights = self._inside(self._low, self._high)(values.ravel()) - self._panels.top
        return (np.exp(heights) / self._total).reshape(values.shape)[()]

    def cdf(self, value: ArrayLike) -> Any:
        """The probability of being at most a value, or each of many."""
        values, panels = np.asarray(value, dtype=float), self._panels
        which = np.maximum(np.searchsorted(panels.left, values.ravel()) - 1, 0)
        ends = np.clip(values.ravel(), panels.left[which], panels.right[which])
        with np.errstate(all="ignore"):
            part = panels.rule(panels.left[which], ends)[1].sum(axis=1) / self._total
        inside = (self._cumulative[which] + part).reshape(values.shape).clip(0, 1)
        return np.select([values <= self._low, values >= self._high], [0, 1], inside)[()]

    def ppf(self, probability: ArrayLike) -> Any:
        """The quantile for a probability, or for each of many."""
        levels = np.asarray(probability, dtype=float)
        if not ((levels >= 0) & (levels <= 1)).all():
            raise ValueError(f"A probability must lie between 0 and 1, not {levels}.")
        return np.reshape([self._quantile(level) for level in levels.flat], levels.shape)[()]

    def __repr__(self) -> str:
        low, high = self.interval()
        return (
            f"Posterior: median = {self.median():.6g}, "
            f"95% credible interval = ({low:.4g}, {high:.4g})"
        )

    def _quantile(self, level: float) -> float:
        from scipy.optimize import brentq

        if not self._cumulative[0] < level < min(self._cumulative[-1], 1):
            return self._low if level <= self._cumulative[0] else self._high
        which = np.searchsorted(self._cumulative, level) - 1
        left, right = self._panels.left[which], self._panels.right[which]
        if self.cdf(right) <= level or self.cdf(left) >= level:  # But for rounding.
            return float(right if self.cdf(right) <= level else left)
        return brentq(lambda t: self.cdf(t) - level, left, right, xtol=1e-12 * (right - left))

    def _moment(self, origin: float, power: int, what: str) -> float:
        terms = self._weights * (self._nodes - origin) ** power
        if not self._converges(np.abs(terms)):
            raise UndefinedError(
                f"The posterior's tails are too heavy for it to have a {what}. "
                "Use median() and interval()."
            )
        return float(terms.sum())

    def _converges(self, terms: Array) -> bool:
        """Whether the terms have died away long before floats run out."""
        return bool(terms[np.abs(self._nodes) > 1e100].sum() <= 1e-7 * terms.sum())

    def _inside(self, low: float, high: float) -> LogPdf:
        def log_density(values: Array) -> Array:
            heights = np.full(len(values), -np.inf)
            if (inside := (low <= values) & (values <= high)).any():
                heights[inside] = self._log_density(values[inside])
            return np.where(np.isnan(heights), -np.inf, heights)

        return log_density

    def _sliver(self, end: float, other: float) -> tuple[float, float]:
        """Where the sliver beside an end stops, and the log of its mass."""
        if math.isinf(end):
            return end, -math.inf
        width = 2.0 ** math.floor(math.log2(max(abs(end) * 2.0**-30, 2.0**-480)))
        step = math.copysign(min(width, abs(other - end) / 8), other - end)
        near, far = self._log_density(end + np.array([step / 2, step]))
        power = (far - near) / math.log(2)
        if not -math.inf < power < -1e-3:
            return end, -math.inf
        return end + step, far + math.log(abs(step) / (power + 1)) if power > -0.9999 else math.inf
