import math

import numpy as np
import pytest
from scipy import optimize, special, stats

import courselib as cl

MAIZE = cl.datasets.darwin_maize().difference


def close(expected, rel=1e-7):
    return pytest.approx(expected, rel=rel, abs=0)


@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (1e-8, 0), (1e9, 0), (1, 1e9)])
def test_a_normal_prior_and_a_flat_one_solve_the_posterior_equations(unit, origin):
    x = MAIZE * unit + origin
    mode = cl.map_estimate(cl.normal, x, {"mu": stats.norm(origin, 10 * unit)}).params
    posterior = cl.normal_normal(x, origin, 100 * unit**2, mode["sigma2"])
    assert mode["mu"] - origin == close(posterior.mean() - origin)
    assert mode["sigma2"] == close(np.mean((x - mode["mu"]) ** 2))


def test_normal_precisions_add():
    posterior = cl.normal_normal([1, 3], prior_mean=8, prior_variance=2, sigma2=4)
    assert (posterior.mean(), posterior.var()) == close((5, 1))


@pytest.mark.parametrize("unit", [1e-8, 1, 1e9])
def test_an_exponential_rate_with_a_gamma_prior_has_its_conjugate_mode(unit):
    x = cl.datasets.aircondit().hours * unit
    prior = stats.gamma(3, scale=1 / (500 * unit))
    mode = cl.map_estimate(cl.exponential, x, prior)
    assert mode.params["rate"] == close(14 / (x.sum() + 500 * unit))
    assert mode.log_posterior == close(mode.loglik + prior.logpdf(mode.params["rate"]))


@pytest.mark.parametrize(
    ("model", "x", "prior", "expected", "on_boundary"),
    [
        (cl.bernoulli, [1, 0, 1], stats.beta(a=3, b=2), 2 / 3, False),
        (cl.bernoulli, [1, 0, 1], stats.uniform(), 2 / 3, False),
        (cl.bernoulli, [1, 1, 1], stats.uniform(), 1, True),
        (cl.bernoulli, [1, 0, 1], stats.uniform(0.1, 0.4), 0.5, True),
        (cl.bernoulli, [0, 0, 0], stats.arcsine(), 0, True),
        (cl.bernoulli, [1, 1], stats.beta(1, 2, 0, 0.6), 0.4, False),
        (cl.poisson, [0, 0], stats.expon(), 0, True),
        (cl.poisson, [2, 4], stats.expon(scale=2), 2.4, False),
        (cl.poisson, [2, 4], stats.Normal(mu=1, sigma=1), 2, False),
        (cl.uniform, [1, 5, 2], stats.pareto(2, scale=3), 5, True),
        (cl.uniform, [1, 5, 2], stats.pareto(2, scale=8), 8, True),
    ],
)
def test_any_prior_gives_the_mode_even_on_an_edge(model, x, prior, expected, on_boundary):
    mode = cl.map_estimate(model, x, prior)
    assert list(mode.params.values()) == close([expected])
    assert mode.on_boundary is on_boundary


def test_a_laplace_prior_shrinks_a_weak_effect_to_zero():
    model = cl.Model(lambda x, mu: -((x - mu) ** 2) / 2, {"mu": (None, None)})
    assert cl.map_estimate(model, [0.1, 0.5], stats.laplace()).params["mu"] == pytest.approx(
        0, abs=1e-8
    )
    assert cl.map_estimate(model, [2.0, 3.0], stats.laplace()).params["mu"] == close(2)


def test_a_sharp_prior_far_from_the_data_is_not_overlooked():
    model = cl.Model(lambda x, mu: -((x - mu) ** 2) / 2, {"mu": (None, None)})
    mode = cl.map_estimate(model, [0.0], stats.cauchy(5, 1e-5))
    assert mode.params["mu"] == close(5)


def test_a_prior_gives_a_separated_regression_a_mode():
    x, y = np.array([-2, -1, 1, 2]), [0, 0, 1, 1]
    model = cl.logistic_regression(x, ["slope"])
    expected = optimize.brentq(lambda b: x @ (y - special.expit(b * x)) - b / 4, 0, 9, xtol=1e-14)
    assert cl.map_estimate(model, y, stats.norm(0, 2)).params["slope"] == close(expected)


def test_a_prior_on_the_variance_gives_constant_data_a_mode():
    mode = cl.map_estimate(cl.normal, [3, 3, 3, 3], {"sigma2": stats.invgamma(2, scale=10)})
    assert mode.params == close({"mu": 3, "sigma2": 2})


@pytest.mark.parametrize(
    ("model", "prior", "message"),
    [
        (cl.poisson, stats.gamma, "frozen"),
        (cl.poisson, stats.poisson(2), "continuous"),
        (cl.poisson, stats.gamma(-1), "valid"),
        (cl.poisson, (2, 2), "frozen"),
        (cl.poisson, stats.uniform(-2, 1), "no mass"),
        (cl.poisson, {"lam": stats.expon()}, "no parameter 'lam'"),
        (cl.normal, stats.norm(), "dict"),
        (cl.uniform, stats.uniform(0, 2), "impossible"),
    ],
)
def test_a_bad_prior_is_explained(model, prior, message):
    with pytest.raises(ValueError, match=message):
        cl.map_estimate(model, [1, 3], prior)


@pytest.mark.parametrize("bad", [0, -1, math.nan])
def test_conjugate_updates_refuse_improper_priors(bad):
    for update in (cl.beta_bernoulli, cl.gamma_poisson):
        with pytest.raises(ValueError, match="must be"):
            update([1, 0], 1, bad)
