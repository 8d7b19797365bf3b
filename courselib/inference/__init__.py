"""The reference: models, estimators and tests. All of it is also available as `courselib.NAME`."""

from courselib.inference.bayes.conjugate import beta_bernoulli, gamma_poisson, normal_normal
from courselib.inference.bayes.distribution import Posterior
from courselib.inference.bayes.mode import PosteriorMode, map_estimate
from courselib.inference.bayes.posterior import posterior
from courselib.inference.estimation import Fit, fisher_information, mle, observed_information, score
from courselib.inference.inputs import ConvergenceError, UndefinedError
from courselib.inference.likelihood_tests import f_test, lr_test, score_test, wald_test
from courselib.inference.means import equal_means_lr_test, t_test
from courselib.inference.model import Model
from courselib.inference.models.censoring import censored
from courselib.inference.models.elementary import bernoulli, exponential, normal, poisson, uniform
from courselib.inference.models.glm import logistic_regression, poisson_regression
from courselib.inference.models.lifetimes import gamma, weibull
from courselib.inference.models.linear import linear_regression
from courselib.inference.multiple import bonferroni, holm
from courselib.inference.nested import nested_lr_test
from courselib.inference.permutation.plain import (
    mean_difference,
    plain_exact_test,
    plain_monte_carlo_test,
    plain_sign_flip_test,
    tie_tolerance,
)
from courselib.inference.permutation.procedures import (
    PermutationResult,
    permutation_distribution,
    permutation_test,
    sign_flip_test,
)
from courselib.inference.proportions import binomial_test, wilson_interval
from courselib.inference.results import ChiSquareResult, TestResult
from courselib.inference.simulation.procedures import Rate, coverage, rejection_rate, simulate
from courselib.inference.tables import fisher_exact, goodness_of_fit, independence_test
from courselib.inference.uncertainty import bootstrap, delta_method

__all__ = [
    "ChiSquareResult",
    "ConvergenceError",
    "Fit",
    "Model",
    "PermutationResult",
    "Posterior",
    "PosteriorMode",
    "Rate",
    "TestResult",
    "UndefinedError",
    "bernoulli",
    "beta_bernoulli",
    "binomial_test",
    "bonferroni",
    "bootstrap",
    "censored",
    "coverage",
    "delta_method",
    "equal_means_lr_test",
    "exponential",
    "f_test",
    "fisher_exact",
    "fisher_information",
    "gamma",
    "gamma_poisson",
    "goodness_of_fit",
    "holm",
    "independence_test",
    "linear_regression",
    "logistic_regression",
    "lr_test",
    "map_estimate",
    "mean_difference",
    "mle",
    "nested_lr_test",
    "normal",
    "normal_normal",
    "observed_information",
    "permutation_distribution",
    "permutation_test",
    "plain_exact_test",
    "plain_monte_carlo_test",
    "plain_sign_flip_test",
    "poisson",
    "poisson_regression",
    "posterior",
    "rejection_rate",
    "score",
    "score_test",
    "sign_flip_test",
    "simulate",
    "t_test",
    "tie_tolerance",
    "uniform",
    "wald_test",
    "weibull",
    "wilson_interval",
]
