"""The gamma and Weibull models, whose shape solves one equation in one unknown."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from courselib.inference.inputs import Array, UndefinedError, as_sample, require
from courselib.inference.likelihood.closed_form import ClosedForm
from courselib.inference.likelihood.estimate import UNBOUNDED, Estimate, Params
from courselib.inference.model import Model
from courselib.inference.numerical.accuracy import (
    divergence,
    log_minus_digamma,
    log_ratio,
    positive_root,
    stirling_gap,
    sum_of_logs,
    trigamma_excess,
)
from courselib.inference.numerical.derivatives import Derivatives


class GammaLikelihood(ClosedForm):
    """In terms of the sufficient statistics: the mean, and gap = log(mean x) - mean(log x)."""

    def __init__(self, model: Model, data: ArrayLike) -> None:
        x = np.asarray(as_sample(data))
        require(x > 0, x, "Data in the support of gamma must be positive")
        self.model, self.x, self.n = model, x, len(x)
        self.mean, self.mean_log = float(x.sum()) / self.n, sum_of_logs(x) / self.n
        self.gap = math.log(self.mean) - self.mean_log
        if self.gap < 1e-4 * (1 + abs(self.mean_log)):  # Its digits have cancelled.
            self.gap = float(divergence(self.mean, x).mean()) / self.mean if np.ptp(x) else 0.0

    def formula(self, shape: Any, rate: Any) -> Any:
        misfit = divergence(shape, rate * self.mean) + shape * self.gap
        return self.n * (stirling_gap(shape) - misfit - self.mean_log)

    def argmax(self, fixed: Params) -> Estimate:
        _require_positive(fixed)
        if "shape" in fixed:
            shape = fixed["shape"]
        elif "rate" in fixed:
            matched = fixed["rate"] * self.mean
            shape = positive_root(lambda a: self.shape_equation(a) + math.log(matched / a), matched)
        elif self.gap > 0:
            shape = positive_root(self.shape_equation, 0.5 / self.gap)
        else:
            raise UndefinedError(UNBOUNDED.message)
        return Estimate(shape=shape, rate=fixed.get("rate", shape / self.mean))

    def shape_equation(self, shape: float) -> float:
        """The score of the shape, over n, when rate = shape / mean."""
        return log_minus_digamma(shape) - self.gap

    def slope_and_curvature(self, shape: float, rate: float) -> Derivatives:
        # A large shape is almost perfectly correlated with the rate, but not at all with the
        # mean. So the first direction scales both parameters, and the second the rate alone.
        matched = rate * self.mean
        gradient = [
            shape * self.shape_equation(shape) - divergence(shape, matched),
            shape - matched,
        ]
        return Derivatives(
            self.n * np.array(gradient),
            self.n * shape * np.diag([trigamma_excess(shape), 1]),
            np.array([[shape, 0], [rate, rate]]),
        )

    def expected_derivatives(self, theta: Params, free: Sequence[str]) -> Derivatives:
        return self.derivatives(theta, free)  # The information does not involve the data.


class WeibullLikelihood(ClosedForm):
    """In terms of u = log(x / max x), whose exponential cannot overflow at any shape."""

    def __init__(self, model: Model, data: ArrayLike) -> None:
        x = np.asarray(as_sample(data))
        require(x > 0, x, "Data in the support of weibull must be positive")
        self.model, self.x, self.n, self.largest = model, x, len(x), float(x.max())
        self.u = log_ratio(x, self.largest)

    def log_powers(self, shape: Any, scale: Any) -> Array:
        """z = log((x / scale) ** shape), with the observations along the last axis."""
        return np.asarray(shape)[..., None] * (self.u - log_ratio(scale, self.largest)[..., None])

    def formula(self, shape: Any, scale: Any) -> Any:
        z = self.log_powers(shape, scale)
        sum_log_x = self.u.sum() + self.n * math.log(self.largest)
        return self.n * np.log(shape) - sum_log_x + (z - np.exp(z)).sum(axis=-1)

    def argmax(self, fixed: Params) -> Estimate:
        _require_positive(fixed)
        shape = fixed["shape"] if "shape" in fixed else self.best_shape(fixed.get("scale"))
        scale = self.largest * math.exp(math.log(np.exp(shape * self.u).mean()) / shape)
        return Estimate(shape=shape, scale=fixed.get("scale", scale))

    def best_shape(self, scale: float | None) -> float:
        v = self.u if scale is None else self.u - log_ratio(scale, self.largest)
        if not v.any():
            raise UndefinedError(UNBOUNDED.message)
        mean = float(v.mean())

        def score(shape: float) -> float:
            powers = np.exp(np.minimum(shape * v, 600))
            return 1 / shape + mean - v @ powers / (powers.sum() if scale is None else self.n)

        return positive_root(score, 1 / (v.std() if scale is None else np.abs(v).mean()))

    def slope_and_curvature(self, shape: float, scale: float) -> Derivatives:
        n, z = self.n, self.log_powers(shape, scale)
        with np.errstate(over="ignore", invalid="ignore"):
            w = np.exp(z)
            excess = w.sum() - n
            cross = -excess - w @ z
            return Derivatives.along_axes(
                [n + z.sum() - w @ z, excess],
                [[n + w @ z**2, cross], [cross, w.sum() + excess / shape]],
                steps=[shape, scale / shape],
            )


def _require_positive(fixed: Params) -> None:
    for name, value in fixed.items():
        if value == 0:
            raise ValueError(f"{name} must be positive: there is no distribution at {name} = 0.")


def _gamma_logpdf(x: ArrayLike, shape: Any, rate: Any) -> Any:
    x = np.asarray(x, dtype=float)
    with np.errstate(all="ignore"):
        inside = stirling_gap(shape) - divergence(shape, rate * x) - np.log(x)
        at_zero = special.xlogy(shape - 1, 0) + np.log(rate)
    return np.select([x > 0, x == 0], [inside, at_zero], -np.inf)


def _gamma_logsf(x: ArrayLike, shape: Any, rate: Any) -> Any:
    below = special.gammainc(shape, scaled := rate * np.maximum(x, 0))
    return np.where(below < 0.5, np.log1p(-below), np.log(special.gammaincc(shape, scaled)))


def _weibull_logpdf(x: ArrayLike, shape: Any, scale: Any) -> Any:
    ratio = np.divide(x, scale)
    with np.errstate(all="ignore"):
        inside = np.log(shape / scale) + special.xlogy(shape - 1, ratio) - ratio**shape
    return np.where(ratio >= 0, inside, -np.inf)


def _weibull_information(shape: float, scale: float) -> Any:
    c = 1 - np.euler_gamma
    return [[(c**2 + np.pi**2 / 6) / shape**2, -c / scale], [-c / scale, (shape / scale) ** 2]]


gamma = Model(
    _gamma_logpdf,
    {"shape": (0, None), "rate": (0, None)},
    name="gamma",
    sampler=lambda rng, n, shape, rate: rng.gamma(shape, 1 / rate, n),
    fisher=lambda shape, rate: [[special.zeta(2, shape), -1 / rate], [-1 / rate, shape / rate**2]],
    logsf=_gamma_logsf,
    likelihood=GammaLikelihood,
)

weibull = Model(
    _weibull_logpdf,
    {"shape": (0, None), "scale": (0, None)},
    name="weibull",
    sampler=lambda rng, n, shape, scale: scale * rng.weibull(shape, n),
    fisher=_weibull_information,
    logsf=lambda x, shape, scale: -((np.maximum(x, 0) / scale) ** shape),
    likelihood=WeibullLikelihood,
)
