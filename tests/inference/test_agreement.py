"""A built-in model and the same density as a user's model agree on every estimator and test."""

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import log_expit

import courselib as cl

TESTS = (cl.wald_test, cl.score_test, cl.lr_test)
PAIRS = [
    (cl.bernoulli, {"p": 0.4}, lambda x, p: x * np.log(p) + (1 - x) * np.log(1 - p)),
    (cl.poisson, {"rate": 3}, lambda x, rate: stats.poisson.logpmf(x, rate)),
    (cl.exponential, {"rate": 0.02}, lambda x, rate: np.log(rate) - rate * x),
    (
        cl.normal,
        {"mu": 50, "sigma2": 9},
        lambda x, mu, sigma2: stats.norm.logpdf(x, mu, sigma2**0.5),
    ),
    (
        cl.gamma,
        {"shape": 0.7, "rate": 5},
        lambda x, shape, rate: stats.gamma.logpdf(x, shape, 0, 1 / rate),
    ),
    (cl.weibull, {"shape": 2, "scale": 300}, cl.weibull.logpdf),
]
each_pair = pytest.mark.parametrize(
    ("model", "truth", "logpdf"), PAIRS, ids=[m.name for m, *_ in PAIRS]
)


def close(expected, rel=2e-6):
    return pytest.approx(expected, rel=rel, abs=1e-9)


def summary(model, x, truth):
    fit, first = cl.mle(model, x), model.names[0]
    numbers = [*fit.params.values(), *fit.se.values(), fit.loglik, fit.aic, fit.bic]
    numbers += [*fit.profile_interval(first), *cl.mle(model, x, covariance="sandwich").se.values()]
    for null in ({first: 1.03 * truth[first]}, truth):
        numbers += [test(model, x, null).statistic for test in TESTS]
    return [*numbers, cl.lr_test(model, x, {first: 1.03 * truth[first]}).z]


@each_pair
@settings(max_examples=6)
@given(seed=st.integers(0, 10**6), n=st.sampled_from([25, 200, 3000]))
def test_every_estimator_and_test_agrees(model, truth, logpdf, seed, n):
    x, own = model.sample(n, seed, **truth), cl.Model(logpdf, model.bounds)
    assert summary(own, x, truth) == close(summary(model, x, truth))


@each_pair
def test_the_information_and_the_posterior_agree(model, truth, logpdf):
    x, own, (first, *others) = (
        model.sample(30, 1, **truth),
        cl.Model(logpdf, model.bounds),
        model.names,
    )
    assert cl.fisher_information(own, truth, 7) == close(cl.fisher_information(model, truth, 7))
    prior, fixed = stats.lognorm(0.5, scale=truth[first]), {name: truth[name] for name in others}
    modes = [cl.map_estimate(each, x, {first: prior}).params for each in (own, model)]
    means = [cl.posterior(each, x, prior, fixed).mean() for each in (own, model)]
    assert (modes[0], means[0]) == (close(modes[1]), close(means[1]))


@pytest.mark.parametrize("in_columns", [True, False])
@pytest.mark.parametrize(
    ("regression", "logpdf"),
    [
        (cl.linear_regression, lambda y, eta, sigma2: cl.normal.logpdf(y, eta, sigma2)),
        (cl.logistic_regression, lambda y, eta: log_expit((2 * y - 1) * eta)),
        (cl.poisson_regression, lambda y, eta: cl.poisson.logpdf(y, np.exp(eta))),
    ],
)
def test_a_regression_agrees_whether_its_covariate_is_in_the_data_or_not(
    regression, logpdf, in_columns
):
    t = np.linspace(-2, 3, 40)
    model = regression(np.column_stack([t**0, t]), ["a", "b"])
    truth = dict.fromkeys(model.names, 0.5)
    y = model.sample(40, 3, **truth)
    if in_columns:
        own = cl.Model(lambda d, a, b, **k: logpdf(d["y"], a + b * d["t"], **k), model.bounds)
    else:
        own = cl.Model(lambda y, a, b, **k: logpdf(y, a + b * t, **k), model.bounds)
    assert summary(own, {"t": t, "y": y} if in_columns else y, truth) == close(
        summary(model, y, truth)
    )


@pytest.mark.parametrize(
    ("model", "truth", "logpdf"), PAIRS[1:], ids=[m.name for m, *_ in PAIRS[1:]]
)
def test_a_tiny_likelihood_ratio_is_the_wald_statistic(model, truth, logpdf):
    x, first = model.sample(5000, 2, **truth), model.names[0]
    fit = cl.mle(model, x)
    null = {first: fit.params[first] + 1e-5 * fit.se[first]}
    for each in (model, cl.Model(logpdf, model.bounds)):
        assert cl.lr_test(each, x, null).statistic == pytest.approx(1e-10, rel=1e-4, abs=0)


@pytest.mark.parametrize("regression", [cl.logistic_regression, cl.poisson_regression])
def test_a_tiny_likelihood_ratio_keeps_its_digits_in_a_regression(regression):
    model = regression(np.column_stack([np.ones(5000), np.linspace(-1, 1, 5000)]))
    y = model.sample(5000, 1, x0=0.2, x1=1)
    fit = cl.mle(model, y)
    null = {"x1": fit.params["x1"] + 1e-6 * fit.se["x1"]}
    assert cl.lr_test(model, y, null).statistic == pytest.approx(1e-12, rel=1e-5, abs=0)


def test_a_tiny_likelihood_ratio_keeps_its_digits_on_an_edge():
    x, theta = np.linspace(1, 300, 1000), 300 + 1e-10
    with mp.workdps(40):
        exact = float(2000 * mp.log(mp.mpf(theta) / 300))
    for model in (cl.uniform, cl.Model(cl.uniform.logpdf, cl.uniform.bounds)):
        assert cl.lr_test(model, x, {"theta": theta}).statistic == pytest.approx(
            exact, rel=1e-6, abs=0
        )


def test_a_support_that_only_nearly_adds_up_is_not_taken_for_the_right_one():
    own, wide = cl.Model(cl.weibull.logpdf, cl.weibull.bounds), {"shape": 2.06, "scale": 330}
    assert cl.fisher_information(own, wide) == close(cl.fisher_information(cl.weibull, wide))
    for seed in (29, 67, 21582):
        x = cl.weibull.sample(25, seed, shape=2, scale=300)
        ours, exact = (cl.score_test(m, x, {"shape": 2.06}).statistic for m in (own, cl.weibull))
        assert ours == close(exact)
