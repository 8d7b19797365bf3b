"""Linear regression: y = X beta + normal noise."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr

from courselib.inference.inputs import Array, UndefinedError
from courselib.inference.likelihood.estimate import Estimate, Params
from courselib.inference.model import Model
from courselib.inference.models.design import Design
from courselib.inference.models.elementary import normal, normal_drop
from courselib.inference.models.regression import RegressionLikelihood
from courselib.inference.numerical.accuracy import EPS, precise_product, require_squarable
from courselib.inference.numerical.derivatives import Derivatives


def linear_regression(
    X: ArrayLike, names: Sequence[str] | None = None, *, offset: ArrayLike | None = None
) -> Model:
    """The model y ~ Normal(offset + X beta, sigma2). X holds its own intercept column.

    The coefficients take `names`, or a DataFrame's column names, or x0, x1 and so on.

    >>> linear_regression([[1, 0], [1, 1], [1, 2]], names=["const", "dose"])
    <Model linear regression(const, dose, sigma2)>
    """
    design = Design(X, names, offset)
    if "sigma2" in design.names:
        raise ValueError("sigma2 is the name of the error variance: call the column otherwise.")

    def logpdf(y: ArrayLike, /, sigma2: float, **beta: float) -> Any:
        return normal.logpdf(y, design.predictor(beta), sigma2)

    def logsf(y: Array, /, sigma2: float, **beta: float) -> Any:
        return log_ndtr((design.predictor(beta) - y) / np.sqrt(sigma2))

    def sampler(rng: np.random.Generator, n: int, /, sigma2: float, **beta: float) -> Any:
        design.require_rows(n)
        return rng.normal(design.predictor(beta), math.sqrt(sigma2))

    def fisher(sigma2: float, **beta: float) -> Array:
        information = np.pad(design.X.T @ design.X / (len(design.X) * sigma2), (0, 1))
        information[-1, -1] = 1 / (2 * sigma2**2)
        return information

    return Model(
        logpdf,
        dict.fromkeys(design.names, (None, None)) | {"sigma2": (0, None)},
        name="linear regression",
        sampler=sampler,
        fisher=fisher,
        logsf=logsf,
        likelihood=lambda model, y: LinearLikelihood(model, design, y),
    )


class LinearLikelihood(RegressionLikelihood):
    def __init__(self, model: Model, design: Design, y: ArrayLike) -> None:
        self.model, self.design, self.x = model, design, design.column(y, "response y")
        self.n = len(self.x)
        self.both = np.concatenate([design.X.T, (self.x - design.offset)[None]]).T

    def with_design(self, design: Design) -> Self:
        return type(self)(self.model, design, self.x)

    def residuals(self, theta: Params) -> Array:
        if isinstance(theta, Estimate) and theta.unrounded is not None:
            return theta.unrounded
        return self._residuals(self.design.coefficients(theta))

    def _residuals(self, beta: Array) -> Array:
        return precise_product(self.both, np.concatenate([-beta, [1.0]]))

    def loglik(self, theta: Params) -> float:
        residuals, sigma2 = self.residuals(theta), theta["sigma2"]
        if sigma2 <= 0:
            return -math.inf
        return -float(self.n * math.log(2 * math.pi * sigma2) + residuals @ residuals / sigma2) / 2

    def argmax(self, fixed: Params) -> Estimate:
        beta, free, (Q, T) = self.design.least_squares(self.x, fixed)
        # Fitting the residuals once more recovers the digits that rounding beta lost.
        residuals = self._residuals(beta)
        correction = Q.T @ residuals
        rough, change = beta.copy(), np.zeros_like(beta)
        change[free] = T @ correction
        beta += change
        residuals -= Q @ correction
        rss = float(residuals @ residuals)
        size = float(self.x @ self.x)
        require_squarable(size, self.x)
        if "sigma2" not in fixed and rss <= EPS**2 * size:
            raise UndefinedError(
                "The MLE does not exist: X fits y perfectly, so the likelihood is unbounded as "
                "sigma2 goes to 0. Use fewer columns, or hold sigma2 with fixed=."
            )
        estimate = Estimate(zip(self.design.names, beta.tolist(), strict=True))
        estimate["sigma2"], estimate.unrounded = fixed.get("sigma2", rss / self.n), residuals
        estimate.remainder = dict(zip(self.design.names, rough - beta + change, strict=True))
        return estimate

    def drop(self, full: Estimate, restricted: Estimate) -> float:
        shift = self.residuals(full) - self.residuals(restricted)
        return normal_drop(self.n, full, restricted, float(shift @ shift) / self.n)

    def derivatives(self, theta: Params, free: Sequence[str]) -> Derivatives:
        Q, T = self.design.span([name for name in free if name != "sigma2"])
        sigma2 = theta["sigma2"]
        if sigma2 == 0:
            raise UndefinedError("The information is infinite at the boundary sigma2 = 0.")
        z = self.residuals(theta) / math.sqrt(sigma2)
        gradient = np.append(Q.T @ z, (z @ z - self.n) / 2)
        curvature, basis = np.eye(len(T) + 1), np.zeros((len(T) + 1,) * 2)
        curvature[-1] = curvature[:, -1] = np.append(gradient[:-1], z @ z - self.n / 2)
        basis[:-1, :-1], basis[-1, -1] = T * math.sqrt(sigma2), sigma2
        k = len(free)
        return Derivatives(gradient[:k], curvature[:k, :k], basis[:k, :k])

    def observation_scores(self, theta: Params, free: Sequence[str], directions: Array) -> Array:
        names, sigma2 = [name for name in free if name != "sigma2"], theta["sigma2"]
        residuals = self.residuals(theta)[:, None]
        scores = residuals / sigma2 * self.design.changes(names, directions[: len(names)])
        if "sigma2" in free:
            scores += (residuals**2 / sigma2 - 1) / (2 * sigma2) * directions[-1]
        return scores

    def expected_derivatives(self, theta: Params, free: Sequence[str]) -> Derivatives:
        diagonal = [self.n / 2 if name == "sigma2" else 1.0 for name in free]
        return replace(self.derivatives(theta, free), curvature=np.diag(diagonal))
