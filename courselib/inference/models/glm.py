"""Logistic and Poisson regression, fitted by Newton's method on eta = X beta."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from courselib.inference.inputs import (
    Array,
    ConvergenceError,
    UndefinedError,
    require,
    require_counts,
)
from courselib.inference.likelihood import Likelihood
from courselib.inference.likelihood.estimate import Cause, Estimate, NoMaximum, Params
from courselib.inference.model import Model
from courselib.inference.models.design import Design
from courselib.inference.models.families import Binomial, Family, Poisson
from courselib.inference.models.regression import RegressionLikelihood
from courselib.inference.models.separation import separation
from courselib.inference.numerical.accuracy import double_product, precise_product
from courselib.inference.numerical.derivatives import Derivatives

SEPARATION = (
    "The MLE does not exist because of separation: the predictors fit {} of the {} responses "
    "perfectly as coefficients go to infinity. Use score_test, lr_test or map_estimate."
)


def logistic_regression(
    X: ArrayLike,
    names: Sequence[str] | None = None,
    *,
    trials: ArrayLike | None = None,
    offset: ArrayLike | None = None,
) -> Model:
    """The model y ~ Bernoulli(p) with logit(p) = offset + X beta. X holds its own intercept.

    With `trials`, one number or one for each row, y is the number of successes among them.
    """
    design = Design(X, names, offset)
    if trials is None:
        return _regression(Binomial(None), design)
    counts = design.column(trials if np.ndim(trials) else np.full(len(design.X), trials), "trials")
    require_counts(counts, "The trials")
    require(counts > 0, counts, "Every row must have at least one trial")
    return _regression(Binomial(counts), design)


def poisson_regression(
    X: ArrayLike, names: Sequence[str] | None = None, *, offset: ArrayLike | None = None
) -> Model:
    """The model y ~ Poisson(rate) with log(rate) = offset + X beta. X holds its own intercept.

    For counts over unequal exposures, the offset is log(exposure).
    """
    return _regression(Poisson(), Design(X, names, offset))


def _regression(family: Family, design: Design) -> Model:
    def logpdf(y: ArrayLike, /, **beta: float) -> Array:
        return family.logpdf(np.asarray(y), design.predictor(beta))

    def sampler(rng: np.random.Generator, n: int, /, **beta: float) -> Any:
        design.require_rows(n)
        return family.draw(rng, design.predictor(beta))

    def fisher(**beta: float) -> Array:
        eta = design.predictor(beta)
        variance = family.residual_and_variance(np.zeros_like(eta), eta)[1]
        return (design.X.T * variance) @ design.X / len(eta)

    return Model(
        logpdf,
        dict.fromkeys(design.names, (None, None)),
        name=family.name,
        sampler=sampler,
        fisher=fisher,
        likelihood=lambda model, y: GlmLikelihood(model, family, design, y),
    )


class GlmLikelihood(RegressionLikelihood):
    def __init__(self, model: Model, family: Family, design: Design, y: ArrayLike) -> None:
        self.model, self.family, self.design = model, family, design
        self.x = design.column(y, "response y")
        self.n = len(self.x)
        family.check(self.x)

    def with_design(self, design: Design) -> Self:
        return type(self)(self.model, self.family, design, self.x)

    def same_response(self, other: Likelihood) -> bool:
        return isinstance(other, GlmLikelihood) and self.family.same_as(other.family)

    def predictor(self, theta: Params) -> Array:
        if isinstance(theta, Estimate) and theta.unrounded is not None:
            return theta.unrounded
        return self.design.predictor(theta)

    def loglik(self, theta: Params) -> float:
        return float(self.family.logpdf(self.x, self.predictor(theta)).sum())

    def argmax(self, fixed: Params) -> Estimate:
        family, y = self.family, self.x
        beta, free, (Q, T) = self.design.least_squares(family.first_guess(y), fixed)
        first = self.design.offset + precise_product(self.design.X, beta)
        move, peaked = _newton(family, y, Q, first, iterations=25)
        beta[free] += T @ move
        eta, separated = first + Q @ move, np.zeros(self.n, bool)
        if not peaked:
            X = self.design.X[:, free]
            eta = self.design.offset + double_product(self.design.X, beta)
            separated, T = separation(X, T, family.escape(y))
            # The supremum: separated rows are fitted perfectly, the rest as well as they can be.
            rest = ~separated
            eta[separated] = 1e3 * family.escape(y)[separated]
            change, eta[rest] = _converged_newton(
                family.of_rows(rest), y[rest], X[rest], T, eta[rest]
            )
            beta[free] += change
        estimate = Estimate(zip(self.design.names, beta.tolist(), strict=True))
        estimate.unrounded = eta
        if separated.any():
            message = SEPARATION.format(separated.sum(), self.n)
            estimate.no_maximum = NoMaximum(Cause.LEVELS_OFF, message)
        return estimate

    def drop(self, full: Estimate, restricted: Estimate) -> float:
        return float(self.family.divergence(self.predictor(full), self.predictor(restricted)).sum())

    def derivatives(self, theta: Params, free: Sequence[str]) -> Derivatives:
        Q, T = self.design.span(free)
        with np.errstate(over="ignore", invalid="ignore"):
            residual, variance = self.family.residual_and_variance(self.x, self.predictor(theta))
            R = np.linalg.qr(Q * np.sqrt(variance)[:, None], mode="r")
        if not (np.isfinite(R).all() and np.diag(R).all()):
            raise UndefinedError("The information is singular at these coefficients. Use lr_test.")
        whitener = np.linalg.inv(R)
        if np.abs(R).max() * np.abs(whitener).max() > 1e5:
            # The rows that count are a speck in Q: measure them afresh.
            T = T @ whitener
            Q = double_product(self.design.X[:, self.model.positions(free)], T)
            whitener = np.linalg.inv(np.linalg.qr(Q * np.sqrt(variance)[:, None], mode="r"))
        # In these directions the information X' W X is the identity.
        return Derivatives(whitener.T @ (Q.T @ residual), np.eye(len(R)), T @ whitener)

    def observation_scores(self, theta: Params, free: Sequence[str], directions: Array) -> Array:
        residual = self.family.residual_and_variance(self.x, self.predictor(theta))[0]
        return residual[:, None] * self.design.changes(free, directions)

    def expected_derivatives(self, theta: Params, free: Sequence[str]) -> Derivatives:
        return self.derivatives(theta, free)  # The information does not involve y.


def _newton(family: Family, y: Array, Q: Array, eta: Array, iterations: int) -> tuple[Array, bool]:
    """The move in the span of Q that maximises the likelihood, and whether it is a clear peak."""
    move = np.zeros(Q.shape[1])
    if not len(move):
        return move, True
    for _ in range(iterations):
        residual, variance = family.residual_and_variance(y, np.minimum(eta, 600))
        values, axes = np.linalg.eigh((Q.T * variance) @ Q)
        floor = max(1e-15 * values[-1], 1e-100)
        step = axes @ (axes.T @ (Q.T @ residual) / np.maximum(values, floor))
        change = Q @ step
        length = _step_length(family, y, eta, change)
        move, eta = move + length * step, eta + length * change
        if (np.abs(change) < 1e-7 * (1 + np.abs(eta))).all():
            return move, bool(values[0] > 1e-8 * max(values[-1], 1))
    return move, False


def _step_length(family: Family, y: Array, eta: Array, change: Array) -> float:
    """The share of a Newton step to take so that the likelihood rises."""
    largest = float(np.abs(change).max())
    length = 1.0 if largest < 10 else min(1.0, (10 + 2 * float(np.abs(eta).max())) / largest)
    # Within 0.6 of eta no variance can double, so such a step cannot overshoot.
    while length * largest > 0.6 and not _gains(family, y, eta, length * change):
        length /= 2
    return length


def _gains(family: Family, y: Array, eta: Array, change: Array) -> bool:
    """Whether a step gains. It must if it ends still going uphill, which is cheaper to see."""
    with np.errstate(over="ignore", invalid="ignore"):
        after = family.residual_and_variance(y, eta + change)[0] @ change
        return bool(
            after >= 0 or family.logpdf(y, eta + change).sum() > family.logpdf(y, eta).sum()
        )


def _converged_newton(
    family: Family, y: Array, X: Array, T: Array, eta: Array
) -> tuple[Array, Array]:
    """The change in beta, within the span of T, and the eta at a maximum that is known to exist."""
    change = np.zeros(len(T))
    if not T.size:
        return change, eta
    if family.residual_and_variance(y, np.minimum(eta, 600))[1].max() > 1e40:
        # Newton's method comes down exp(eta) one unit a step, so solve a half-size problem first.
        change, eta = (2 * half for half in _converged_newton(family, y, X, T, eta / 2))
    for attempt in range(40):
        # Coordinates that suit the rows which still carry weight, however close together.
        variance = family.residual_and_variance(y, np.minimum(eta, 600))[1]
        weights = np.sqrt(np.maximum(variance, 1e-100 * max(variance.max(), 1)))
        _, values, axes = np.linalg.svd(double_product(X, T) * weights[:, None], False)
        T = T @ axes.T / np.maximum(values, 1e-6 * values[0])
        Q = double_product(X, T)
        move, peaked = _newton(family, y, Q, eta, iterations=25)
        before, after = (family.logpdf(y, each).sum() for each in (eta, eta + Q @ move))
        change, eta = change + T @ move, eta + Q @ move
        # A pause is no proof: while an outlier's weight dies away, nothing else can move.
        if peaked or (attempt > 3 and abs(after - before) < 1e-12 * (1 + abs(after))):
            return change, eta
    raise ConvergenceError(f"Newton's method did not converge for this {family.name}.")
