"""Three ways to measure how far a null hypothesis lies from the top of the log-likelihood.

`null` gives values for some parameters; the others are refitted. Under the null, each statistic
tends to chi-square with one degree of freedom for each parameter in `null`.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtrc

from .estimation import Fit, at_boundary, mle, supremum
from .inputs import UndefinedError, require_choice
from .likelihood import Estimate, Params
from .model import Model, likelihood_of
from .models.linear import LinearLikelihood
from .numerical.derivatives import standardise
from .results import ChiSquareResult, TestResult, chi_square_result

IRREGULAR = (
    "The null is on a boundary, or the support depends on a tested parameter: "
    "Wilks's theorem does not apply, so this chi-square p-value is only nominal."
)


def wald_test(
    model: Model, data: ArrayLike, null: Params, *, covariance: str = "information"
) -> ChiSquareResult:
    """The distance in standard errors: W = (estimate - null)' V^(-1) (estimate - null).

    >>> import courselib as cl
    >>> cl.wald_test(cl.bernoulli, [1] * 14 + [0] * 6, null={"p": 0.5})
    Wald test: statistic = 3.80952, df = 1, p-value = 0.05096
    """
    fit = mle(model, data, covariance=covariance)
    null = _restrictions(model, null)
    difference = np.array([fit._estimate.minus(name, value) for name, value in null.items()])
    z = standardise(difference, fit.cov_root[[fit.free.index(name) for name in null]])
    return chi_square_result("Wald test", float(z @ z), len(null), difference[0])


def score_test(
    model: Model, data: ArrayLike, null: Params, information: str | None = None
) -> ChiSquareResult:
    """The slope at the null: S = U' I^(-1) U. The full model is never fitted.

    I is the "expected" information if the model knows it, and otherwise the "observed".

    >>> import courselib as cl
    >>> cl.score_test(cl.bernoulli, [1] * 14 + [0] * 6, null={"p": 0.5})
    Score test: statistic = 3.2, df = 1, p-value = 0.07364
    """
    require_choice(information, (None, "expected", "observed"), "information")
    likelihood = likelihood_of(model, data)
    null = _restrictions(model, null)
    restricted = likelihood.maximize(null)
    if restricted.no_maximum:
        raise UndefinedError(
            "The score test needs the MLE under the null, and there is none: the null model has "
            "separation, no peak, or likelihood zero. Use lr_test."
        )

    # A nuisance parameter that stopped on a bound has a slope that is no evidence against the null.
    stopped = at_boundary(model, restricted, model.names)
    free = [name for name in model.names if name in null or name not in stopped]
    if information == "expected" or (information is None and model.fisher):
        method, at_null = "Score test", likelihood.expected_derivatives(restricted, free)
    else:
        method = "Score test (observed information)"
        at_null = likelihood.derivatives(restricted, free)
    z = at_null.standardised_score()
    newton_step = at_null.covariance_root() @ z
    direction = newton_step[free.index(next(iter(null)))]
    return chi_square_result(method, float(z @ z), len(null), direction)


def lr_test(model: Model, data: ArrayLike, null: Params) -> ChiSquareResult:
    """The drop in height: 2 log lambda = 2 (sup loglik - sup loglik under the null).

    The suprema exist even where the MLE does not, as under separation.

    >>> import courselib as cl
    >>> cl.lr_test(cl.bernoulli, [1] * 14 + [0] * 6, null={"p": 0.5})
    Likelihood-ratio test: statistic = 3.29132, df = 1, p-value = 0.06965
    """
    likelihood = likelihood_of(model, data)
    null = _restrictions(model, null)
    full, restricted = likelihood.maximize({}), likelihood.maximize(null)
    top, top_under_null = supremum(likelihood, full), supremum(likelihood, restricted)
    if top == -math.inf:
        raise UndefinedError(full.no_maximum)
    if top_under_null > top:  # Rounding, or the search had stopped on a lower hill.
        full = likelihood.maximize({}, start=restricted)
        top = supremum(likelihood, full)
    drop = top - top_under_null
    if drop < 1e-6 * abs(top):  # Its digits have cancelled.
        drop = likelihood.drop(full, restricted)
    return _likelihood_ratio(model, drop, full, null)


def nested_lr_test(null_fit: Fit, full_fit: Fit) -> ChiSquareResult:
    """The likelihood-ratio test between two fits to the same data.

    That the first model is a special case of the second is for the caller to know.
    """
    if not np.array_equal(null_fit.likelihood.x, full_fit.likelihood.x):
        raise ValueError("The two fits are to different data: fit both models to the same rows.")
    df = len(full_fit.free) - len(null_fit.free)
    if df < 1:
        raise ValueError(
            "The null fit comes first, and must have fewer free parameters than the full fit."
        )
    drop = full_fit.loglik - null_fit.loglik
    if drop < -1e-9 * (1 + abs(full_fit.loglik)):
        raise ValueError("The null model fits better than the full one, so they are not nested.")
    null = {name: value for name, value in null_fit.fixed.items() if name in full_fit.free}
    if null_fit.model is full_fit.model:
        if not full_fit.fixed.items() <= null_fit.fixed.items():
            raise ValueError("The fits are not nested: the null must fix all that the full fixes.")
        return _likelihood_ratio(full_fit.model, drop, full_fit._estimate, null)
    # Across two models there is no telling which parameter was tested, so z would have no sign.
    result = chi_square_result("Likelihood-ratio test", 2 * max(drop, 0), df, 1)
    return ChiSquareResult(result.method, result.statistic, df, result.pvalue, None, "")


def f_test(model: Model, y: ArrayLike, null: Params) -> TestResult:
    """The exact form of all three tests in linear regression; df is that of the numerator."""
    likelihood = likelihood_of(model, y)
    if not isinstance(likelihood, LinearLikelihood) or "sigma2" in _restrictions(model, null):
        raise ValueError("The F test is for the coefficients of a linear_regression.")
    df, residual_df = len(null), likelihood.n - len(likelihood.design.names)
    f = wald_test(model, y, null).statistic / df * residual_df / likelihood.n
    pvalue = float(fdtrc(df, residual_df, f))
    return TestResult(f"F test ({residual_df} residual df)", f, df, pvalue)


def _likelihood_ratio(model: Model, drop: float, full: Estimate, null: Params) -> ChiSquareResult:
    irregular = any(
        value in model.bounds[name]
        or full.support.get(name, model.bounds[name]) != model.bounds[name]
        for name, value in null.items()
    )
    first = next(iter(null))
    return chi_square_result(
        "Likelihood-ratio test",
        2 * max(drop, 0),
        len(null),
        full[first] - null[first],
        IRREGULAR if irregular else "",
    )


def _restrictions(model: Model, null: Params) -> dict[str, float]:
    restrictions = model.check(null)
    if not restrictions:
        raise ValueError(f"The null is empty: give a value for one of {', '.join(model.names)}.")
    return restrictions
