"""Models whose MLE is a formula: Bernoulli, Poisson, exponential, uniform and normal."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, pdtrc, xlog1py, xlogy

from courselib.inference.inputs import (
    UndefinedError,
    as_non_negative,
    as_sample,
    require,
    require_counts,
)
from courselib.inference.likelihood.closed_form import ClosedForm
from courselib.inference.likelihood.estimate import UNBOUNDED, Estimate, Params
from courselib.inference.model import Model
from courselib.inference.numerical.accuracy import (
    divergence,
    log_ratio,
    poisson_logpmf,
    require_squarable,
    sum_of_squares,
)
from courselib.inference.numerical.batch import Batch, any_value, array, number
from courselib.inference.numerical.derivatives import Derivatives


class BernoulliLikelihood(ClosedForm):
    def __init__(self, model: Model, data: ArrayLike) -> None:
        x = as_sample(data)
        require((x == 0) | (x == 1), x, "The support of bernoulli is 0 and 1: data must be these")
        self.model, self.x, self.n, self.k = model, x, len(x), number(x.sum())

    def formula(self, p: Any) -> Any:
        return xlogy(self.k, p) + xlog1py(self.n - self.k, -p)

    def argmax(self, fixed: Params) -> Estimate:
        return Estimate(p=fixed.get("p", self.k / self.n))

    def drop(self, full: Estimate, restricted: Estimate) -> float:
        n, k, p = self.n, self.k, restricted["p"]
        return number(divergence(k, n * p) + divergence(n - k, n * (1 - p)))

    def slope_and_curvature(self, p: float) -> Derivatives:
        n, k = self.n, self.k
        return Derivatives.along_axes(
            [k - n * p], [[k * (1 - p) ** 2 + (n - k) * p**2]], steps=[p * (1 - p)]
        )


class PoissonLikelihood(ClosedForm):
    def __init__(self, model: Model, data: ArrayLike) -> None:
        x = as_sample(data).copy()
        require_counts(x, "Data in the support of poisson")
        self.model, self.x, self.n, self.mean = model, x, len(x), number(x.sum()) / len(x)

    @cached_property
    def peak(self) -> float:
        if isinstance(self.x, Batch):
            return poisson_logpmf(self.x, self.mean).sum()
        values, frequencies = np.unique(self.x, return_counts=True)
        return number(frequencies @ poisson_logpmf(values, self.mean))

    def formula(self, rate: Any) -> Any:
        return self.peak - self.n * divergence(self.mean, rate)

    def argmax(self, fixed: Params) -> Estimate:
        return Estimate(rate=fixed.get("rate", self.mean))

    def drop(self, full: Estimate, restricted: Estimate) -> float:
        return self.n * number(divergence(self.mean, restricted["rate"]))

    def slope_and_curvature(self, rate: float) -> Derivatives:
        n, mean = self.n, self.mean
        return Derivatives.along_axes([n * (mean - rate)], [[n * mean]], steps=[rate])


class ExponentialLikelihood(ClosedForm):
    def __init__(self, model: Model, data: ArrayLike) -> None:
        x, _ = as_non_negative(data, "exponential")
        self.model, self.x, self.n, self.total = model, x, len(x), number(x.sum())

    def formula(self, rate: Any) -> Any:
        return self.n * np.log(rate) - rate * self.total

    def argmax(self, fixed: Params) -> Estimate:
        if not fixed and self.total == 0:
            raise UndefinedError(UNBOUNDED.message)
        return Estimate(fixed or {"rate": self.n / self.total})

    def drop(self, full: Estimate, restricted: Estimate) -> float:
        return self.n * number(divergence(1.0, restricted["rate"] / full["rate"]))

    def slope_and_curvature(self, rate: float) -> Derivatives:
        return Derivatives.along_axes([self.n - rate * self.total], [[self.n]], steps=[rate])


class UniformLikelihood(ClosedForm):
    def __init__(self, model: Model, data: ArrayLike) -> None:
        x, self.largest = as_non_negative(data, "uniform")
        self.model, self.x, self.n = model, x, len(x)

    def formula(self, theta: Any) -> Any:
        return np.where(theta >= self.largest, -self.n * np.log(theta), -np.inf)

    def argmax(self, fixed: Params) -> Estimate:
        if not fixed and self.largest == 0:
            raise UndefinedError(UNBOUNDED.message)
        estimate = Estimate(theta=fixed.get("theta", self.largest))
        estimate.support = {"theta": (self.largest, math.inf)}
        return estimate

    def drop(self, full: Estimate, restricted: Estimate) -> float:
        return self.n * number(log_ratio(restricted["theta"], full["theta"]))

    def slope_and_curvature(self, theta: float) -> Derivatives:
        raise UndefinedError(
            "The support of uniform depends on theta, so the score and the information say "
            "nothing about it. Use the likelihood ratio, with its exact distribution."
        )


class NormalLikelihood(ClosedForm):
    def __init__(self, model: Model, data: ArrayLike) -> None:
        x = as_sample(data)
        self.model, self.x, self.n = model, x, len(x)
        # mean(d^2) - mean(d)^2 is safe only because d is measured from one of the data.
        d = x - (first := any_value(x))
        shift = number(d.sum()) / self.n
        self.mean, self.variance = first + shift, sum_of_squares(d) / self.n - shift * shift
        self.remainder = (first - self.mean) + shift
        require_squarable(self.variance, d)

    def offset(self, mu: Any) -> Any:
        """mean - mu, with the digits that rounding took from a mean near 1e9."""
        return self.mean - mu + self.remainder * (mu != self.mean)

    def mean_square(self, mu: Any) -> Any:
        """The mean of (x - mu)^2."""
        return self.variance + self.offset(mu) ** 2

    def formula(self, mu: Any, sigma2: Any) -> Any:
        return -self.n / 2 * (np.log(2 * np.pi * sigma2) + self.mean_square(mu) / sigma2)

    def argmax(self, fixed: Params) -> Estimate:
        mu = fixed.get("mu", self.mean)
        if "sigma2" not in fixed and self.mean_square(mu) == 0:
            raise UndefinedError(UNBOUNDED.message)
        estimate = Estimate(mu=mu, sigma2=fixed.get("sigma2", self.mean_square(mu)))
        if "mu" not in fixed:
            estimate.remainder = {"mu": self.remainder}
        return estimate

    def drop(self, full: Estimate, restricted: Estimate) -> float:
        return normal_drop(self.n, full, restricted, self.offset(restricted["mu"]) ** 2)

    def slope_and_curvature(self, mu: float, sigma2: float) -> Derivatives:
        sigma = sigma2**0.5
        z, ratio = self.offset(mu) / sigma, self.mean_square(mu) / sigma2
        return Derivatives.along_axes(
            self.n * array([z, (ratio - 1) / 2]),
            self.n * array([[1, z], [z, ratio - 1 / 2]]),
            steps=[sigma, sigma2],
        )


def normal_drop(n: int, full: Params, restricted: Params, mean_square_shift: float) -> float:
    """The fall in a normal log-likelihood: a part for the variance, and a part for the means."""
    spread = number(divergence(1.0, full["sigma2"] / restricted["sigma2"]))
    return n / 2 * (spread + mean_square_shift / restricted["sigma2"])


def _likely_counts(rate: float) -> range:
    """All the counts but those whose total probability is below 1e-16."""
    reach = 9 * math.sqrt(rate) + 15
    return range(max(0, int(rate - reach)), int(rate + reach) + 1)


bernoulli = Model(
    lambda x, p: xlogy(x, p) + xlog1py(np.subtract(1, x), -p),
    {"p": (0, 1)},
    name="bernoulli",
    sampler=lambda rng, n, p: rng.binomial(1, p, n),
    fisher=lambda p: 1 / (p * (1 - p)),
    outcomes=(0, 1),
    likelihood=BernoulliLikelihood,
)

poisson = Model(
    lambda x, rate: poisson_logpmf(x, rate),
    {"rate": (0, None)},
    name="poisson",
    sampler=lambda rng, n, rate: rng.poisson(rate, n),
    fisher=lambda rate: 1 / rate,
    outcomes=_likely_counts,
    logsf=lambda x, rate: np.log(pdtrc(x, rate)),
    likelihood=PoissonLikelihood,
)

exponential = Model(
    lambda x, rate: np.where(np.less(x, 0), -np.inf, np.log(rate) - np.multiply(rate, x)),
    {"rate": (0, None)},
    name="exponential",
    sampler=lambda rng, n, rate: rng.exponential(1 / rate, n),
    fisher=lambda rate: 1 / rate**2,
    logsf=lambda x, rate: -rate * np.maximum(x, 0),
    likelihood=ExponentialLikelihood,
)

uniform = Model(
    lambda x, theta: np.where(np.less(x, 0) | np.greater(x, theta), -np.inf, -np.log(theta)),
    {"theta": (0, None)},
    name="uniform",
    sampler=lambda rng, n, theta: rng.uniform(0, theta, n),
    logsf=lambda x, theta: np.log1p(-np.clip(x / theta, 0, 1)),
    likelihood=UniformLikelihood,
)

normal = Model(
    lambda x, mu, sigma2: -(np.log(2 * np.pi * sigma2) + np.subtract(x, mu) ** 2 / sigma2) / 2,
    {"mu": (None, None), "sigma2": (0, None)},
    name="normal",
    sampler=lambda rng, n, mu, sigma2: rng.normal(mu, math.sqrt(sigma2), n),
    fisher=lambda mu, sigma2: [[1 / sigma2, 0], [0, 1 / (2 * sigma2**2)]],
    logsf=lambda x, mu, sigma2: log_ndtr((mu - x) / np.sqrt(sigma2)),
    likelihood=NormalLikelihood,
)
