"""How a binomial or a Poisson response depends on its linear predictor eta."""

from typing import Any

import numpy as np

from courselib.inference.inputs import Array, require, require_counts
from courselib.inference.numerical.accuracy import divergence, poisson_logpmf


class Binomial:
    """Successes among each row's trials. With no trials given, each row is one."""

    name = "logistic regression"

    def __init__(self, trials: Array | None) -> None:
        self.grouped = trials is not None
        self.trials: Any = 1.0 if trials is None else trials

    def check(self, y: Array) -> None:
        if self.grouped:
            require_counts(y, "The numbers of successes y")
            require(y <= self.trials, y, "The successes y cannot be more than their row's trials")
        else:
            rule = f"Without trials=, the support of {self.name} is 0 and 1: y must be these"
            require((y == 0) | (y == 1), y, rule)

    def logpdf(self, y: Array, eta: Array) -> Array:
        m, size = self.trials, np.abs(eta)
        kernel = -m * np.log1p(np.exp(-size)) - np.where(eta > 0, m - y, y) * size
        if not self.grouped:
            return kernel
        # log C(m, y), from two Poisson counts given their sum.
        ways = poisson_logpmf(y, m / 2) + poisson_logpmf(m - y, m / 2) - poisson_logpmf(m, m)
        return kernel + ways + m * np.log(2)

    def draw(self, rng: np.random.Generator, eta: Array) -> Any:
        return rng.binomial(np.asarray(self.trials, dtype=int), _chances(eta)[0])

    def residual_and_variance(self, y: Array, eta: Array) -> tuple[Array, Array]:
        p, q = _chances(eta)
        return y * q - (self.trials - y) * p, self.trials * p * q

    def first_guess(self, y: Array) -> Array:
        return np.log((y + 0.5) / (self.trials - y + 0.5)) if self.grouped else 4 * y - 2

    def of_rows(self, rows: np.ndarray) -> "Family":
        return Binomial(self.trials[rows]) if self.grouped else self

    def same_as(self, other: "Family") -> bool:
        return isinstance(other, Binomial) and bool(np.all(self.trials == other.trials))

    def divergence(self, eta: Array, other: Array) -> Array:
        """How much log-likelihood is lost, on average, by using `other` when eta is true."""
        return self.trials * divergence(_chances(eta), _chances(other)).sum(axis=0)

    def escape(self, y: Array) -> Array:
        """The sign of the infinite eta that would fit each response perfectly, or 0."""
        return np.where(y == 0, -1.0, np.where(y == self.trials, 1.0, 0.0))


class Poisson:
    """Counts with mean exp(eta)."""

    name = "poisson regression"

    def check(self, y: Array) -> None:
        require_counts(y, f"Responses in the support of {self.name}")

    def logpdf(self, y: Array, eta: Array) -> Array:
        # The mean itself would underflow below eta = -745.
        floor = np.maximum(eta, -700)
        return poisson_logpmf(y, np.exp(np.minimum(floor, 700))) + y * (eta - floor)

    def draw(self, rng: np.random.Generator, eta: Array) -> Any:
        return rng.poisson(np.exp(eta))

    def residual_and_variance(self, y: Array, eta: Array) -> tuple[Array, Array]:
        mean = np.exp(eta)
        return y - mean, mean

    def first_guess(self, y: Array) -> Array:
        return np.log(y + 0.5)

    def of_rows(self, rows: np.ndarray) -> "Family":
        return self

    def same_as(self, other: "Family") -> bool:
        return isinstance(other, Poisson)

    def divergence(self, eta: Array, other: Array) -> Array:
        return divergence(np.exp(eta), np.exp(other))

    def escape(self, y: Array) -> Array:
        return np.where(y == 0, -1.0, 0.0)


Family = Binomial | Poisson


def _chances(eta: Array) -> tuple[Array, Array]:
    """p and 1 - p, each with all its digits however small it is."""
    with np.errstate(over="ignore", divide="ignore"):
        odds = np.exp(eta)
        return 1 / (1 + 1 / odds), 1 / (1 + odds)
