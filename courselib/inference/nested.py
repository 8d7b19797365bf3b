"""The likelihood-ratio test between two fits, once it is sure that one is a case of the other."""

import numpy as np

from courselib.inference.estimation import Fit, at_boundary
from courselib.inference.likelihood.estimate import Estimate
from courselib.inference.likelihood_tests import breaks_wilks, restore_cancelled_digits
from courselib.inference.null import Values
from courselib.inference.results import ChiSquareResult, chi_square_result


def nested_lr_test(null_fit: Fit, full_fit: Fit) -> ChiSquareResult:
    """The likelihood-ratio test between two fits to the same data.

    The first model must be a special case, or a limit, of the second. To compare two that are
    not nested, use their `aic`.
    """
    likelihood, model = full_fit.likelihood, full_fit.model
    if not np.array_equal(null_fit.likelihood.x, likelihood.x):
        raise ValueError("The two fits are to different data: fit both models to the same rows.")
    df = len(full_fit.free) - len(null_fit.free)
    if df < 1:
        raise ValueError(
            "The null fit comes first, and must have fewer free parameters than the full fit."
        )
    Lambda = 2 * (full_fit.loglik - null_fit.loglik)
    if Lambda < -1e-8 * (1 + abs(full_fit.loglik)):
        raise ValueError("The null model fits better than the full one, so they are not nested.")

    theta_hat, direction = full_fit.estimate, None
    if null_fit.model is model:
        if not full_fit.fixed.items() <= null_fit.fixed.items():
            raise ValueError("The fits are not nested: the null must fix all that the full fixes.")
        h0 = Values(model, {k: v for k, v in null_fit.fixed.items() if k in full_fit.free})
        theta_0, direction = null_fit.estimate, h0.gap(theta_hat)[0]
        irregular = breaks_wilks(model, h0, theta_hat, theta_0)
    else:  # There is no telling which parameter was tested, so z has no sign.
        theta_0 = _in_full_model(null_fit, full_fit)
        on_bounds = len(at_boundary(model, theta_0, full_fit.free))
        already = len(at_boundary(null_fit.model, null_fit.estimate, null_fit.free))
        irregular = bool(theta_0.no_maximum) or on_bounds > already
        irregular |= _moving_edges(full_fit) > _moving_edges(null_fit)
    if not theta_0.no_maximum:
        Lambda = restore_cancelled_digits(Lambda, likelihood, theta_hat, theta_0)
    return chi_square_result("Likelihood-ratio test", max(Lambda, 0), df, direction, irregular)


def _in_full_model(null_fit: Fit, full_fit: Fit) -> Estimate:
    """The parameters with which the full model is the fitted null model."""
    theta_0 = full_fit.likelihood.imitation_of(null_fit, full_fit)
    if theta_0 is None:
        raise ValueError(
            f"The models are not nested: no parameters of {full_fit.model.name} give the "
            f"log-densities of {null_fit.model.name}. Compare their aic instead, or if one of "
            "them leaves out a constant, put it in."
        )
    return theta_0


def _moving_edges(fit: Fit) -> int:
    """How many parameters the support depends on."""
    limits = fit.estimate.limits(fit.model.bounds)
    return sum(limits[name] != fit.model.bounds[name] for name in fit.free)
