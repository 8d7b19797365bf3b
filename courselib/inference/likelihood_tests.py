"""Three ways to measure how far a null hypothesis lies from the top of the log-likelihood.

`null` is a dict of values for some parameters, equations such as "b1 = b2", or a function of the
parameters that the null says is zero. Under the null, each statistic tends to chi-square with one
degree of freedom for each equation.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtrc

from courselib.inference.estimation import at_boundary, mle
from courselib.inference.inputs import UndefinedError, require_choice
from courselib.inference.likelihood import Likelihood
from courselib.inference.likelihood.estimate import Cause, Estimate
from courselib.inference.likelihood.information import NO_EXPECTED_INFORMATION
from courselib.inference.model import Model, likelihood_of
from courselib.inference.models.linear import LinearLikelihood
from courselib.inference.null import Hypothesis, Null, as_null, gap_and_covariance
from courselib.inference.results import ChiSquareResult, TestResult, chi_square_result


def wald_test(
    model: Model, data: ArrayLike, null: Hypothesis, *, covariance: str = "information"
) -> ChiSquareResult:
    """The distance in standard errors: W = (theta_hat - theta_0)' V^(-1) (theta_hat - theta_0).

    V is the covariance of the estimates, so with one parameter W = z^2 = (gap / se)^2.
    covariance="sandwich" makes the test valid even if the model is wrong.

    >>> import courselib as cl
    >>> cl.wald_test(cl.bernoulli, [1] * 14 + [0] * 6, null={"p": 0.5})
    Wald test: statistic = 3.80952, df = 1, p-value = 0.05096
    """
    fit, h0 = mle(model, data, covariance=covariance), as_null(model, null)
    gap, V = gap_and_covariance(h0, fit)  # gap = theta_hat - theta_0
    W = gap @ np.linalg.solve(V, gap)
    return chi_square_result("Wald test", W, h0.df, direction=gap[0])


def score_test(
    model: Model, data: ArrayLike, null: Hypothesis, information: str | None = None
) -> ChiSquareResult:
    """The slope at the null: S = U' I^(-1) U, for the score U and the information I at theta_0.

    I is the "expected" information unless that cannot be found, and then the "observed".

    >>> import courselib as cl
    >>> cl.score_test(cl.bernoulli, [1] * 14 + [0] * 6, null={"p": 0.5})
    Score test: statistic = 3.2, df = 1, p-value = 0.07364
    """
    likelihood, h0 = likelihood_of(model, data), as_null(model, null)
    theta_0 = h0.argmax(likelihood)
    slope = SlopeAtNull(likelihood, h0, theta_0, information)
    U, I = slope.score, slope.information  # noqa: E741
    S = U @ np.linalg.solve(I, U)
    return chi_square_result(slope.method, S, h0.df, slope.direction, slope.on_bound)


def lr_test(model: Model, data: ArrayLike, null: Hypothesis) -> ChiSquareResult:
    """The drop in height: Lambda = 2 log lambda = 2 [loglik(theta_hat) - loglik(theta_0)].

    theta_0 is the MLE under the null. Where an MLE does not exist, as under separation, the
    supremum serves.

    >>> import courselib as cl
    >>> cl.lr_test(cl.bernoulli, [1] * 14 + [0] * 6, null={"p": 0.5})
    Likelihood-ratio test: statistic = 3.29132, df = 1, p-value = 0.06965
    """
    likelihood, h0 = likelihood_of(model, data), as_null(model, null)
    theta_hat, theta_0 = fit_with_and_without_null(likelihood, h0)
    Lambda = 2 * (likelihood.loglik(theta_hat) - likelihood.loglik(theta_0))
    Lambda = restore_cancelled_digits(Lambda, likelihood, theta_hat, theta_0)
    direction, irregular = h0.gap(theta_hat)[0], breaks_wilks(model, h0, theta_hat, theta_0)
    return chi_square_result("Likelihood-ratio test", Lambda, h0.df, direction, irregular)


def f_test(model: Model, y: ArrayLike, null: Hypothesis) -> TestResult:
    """The exact form of all three tests in linear regression; df is that of the numerator."""
    likelihood, h0 = likelihood_of(model, y), as_null(model, null)
    if not isinstance(likelihood, LinearLikelihood) or not h0.linear or "sigma2" in h0.tested:
        raise ValueError(
            "The F test is for linear equations in the coefficients of a linear_regression."
        )
    residual_df = likelihood.n - len(likelihood.design.names)
    F = wald_test(model, y, null).statistic / h0.df * residual_df / likelihood.n
    pvalue = float(fdtrc(h0.df, residual_df, F))
    return TestResult(f"F test ({residual_df} residual df)", F, h0.df, pvalue)


def fit_with_and_without_null(likelihood: Likelihood, h0: Null) -> tuple[Estimate, Estimate]:
    """Where the likelihood reaches or approaches its supremum: freely, and under the null."""
    full = likelihood.argmax({})
    full.refuse(Cause.UNBOUNDED, Cause.NOT_IDENTIFIED, Cause.IMPOSSIBLE)
    restricted = h0.argmax(likelihood, full)
    restricted.refuse(Cause.UNBOUNDED)
    if likelihood.searches and likelihood.loglik(restricted) > likelihood.loglik(full):
        # Rounding, or the search had stopped on a lower hill.
        higher = likelihood.argmax_from([restricted], {}, everywhere=False)
        full = full if higher.fails_by(Cause.UNBOUNDED) else higher
    return full, restricted


def restore_cancelled_digits(
    statistic: float, likelihood: Likelihood, full: Estimate, restricted: Estimate
) -> float:
    """2 log lambda, found another way if it is the difference of two nearly equal numbers."""
    if statistic < 1e-7 * (abs(likelihood.loglik(full)) + likelihood.n):
        statistic = 2 * likelihood.drop(full, restricted)
    return np.maximum(statistic, 0.0)


def breaks_wilks(model: Model, h0: Null, full: Estimate, restricted: Estimate) -> bool:
    """Whether the null is on a boundary, moves the support, or leaves a parameter meaningless."""
    bounds, limits = model.bounds, full.limits(model.bounds)
    return restricted.fails_by(Cause.NOT_IDENTIFIED) or any(
        restricted[name] in bounds[name] or limits[name] != bounds[name] for name in h0.tested
    )


class SlopeAtNull:
    """The score and information at theta_0, along directions in which it is safe to invert."""

    def __init__(
        self, likelihood: Likelihood, h0: Null, theta_0: Estimate, information: str | None
    ) -> None:
        require_choice(information, (None, "expected", "observed"), "information")
        theta_0.refuse(Cause.NOT_IDENTIFIED)
        if theta_0.no_maximum or (likelihood.searches and theta_0.loglik == -math.inf):
            raise UndefinedError(
                "The score test needs the MLE under the null, and there is none: the null model "
                "has separation, no peak, or likelihood zero. Use lr_test."
            )
        likelihood.require_identified(theta_0)
        model = likelihood.model
        # A nuisance parameter that stopped on a bound has a slope that is no evidence.
        stopped = at_boundary(model, theta_0, model.names)
        free = [name for name in model.names if name in h0.tested or name not in stopped]
        expected = (
            None if information == "observed" else likelihood.expected_derivatives(theta_0, free)
        )
        if expected is None and information == "expected":
            raise UndefinedError(NO_EXPECTED_INFORMATION.format(model.name))
        self.method = "Score test" if expected else "Score test (observed information)"
        try:
            at_null = expected or likelihood.derivatives(theta_0, free)
            at_null.require_invertible()
        except UndefinedError as error:
            if expected or information or not likelihood.searches:
                raise
            raise UndefinedError(f"{error} Or give the Model a fisher=.") from None
        # Nor is a slope that leads out of the parameter space.
        inward = np.zeros(len(free))
        for name in set(free) & set(stopped):
            low, high = model.bounds[name]
            inward[free.index(name)] = (theta_0[name] == low) - (theta_0[name] == high)
        self.on_bound = bool(inward.any())
        at_null = at_null.only_inward(inward) if self.on_bound else at_null
        self.score, self.information = at_null.gradient, at_null.curvature
        newton_step = np.linalg.solve(self.information, self.score)
        self.direction = h0.changes(theta_0, free, at_null.basis)[0] @ newton_step
