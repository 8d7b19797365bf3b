"""The posterior by integration, against conjugate formulas and SciPy's quadrature."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

import courselib as cl


def assert_same(found, exact, rel=1e-7):
    assert found.mean() == pytest.approx(exact.mean(), abs=rel * exact.std(), rel=1e-15)
    assert found.std() == pytest.approx(exact.std(), rel=rel)
    assert found.interval(0.9) == pytest.approx(
        exact.interval(0.9), abs=rel * exact.std(), rel=1e-15
    )
    point = exact.ppf(0.3)
    assert (found.cdf(point), found.pdf(point)) == pytest.approx((0.3, exact.pdf(point)), rel=rel)


@pytest.mark.parametrize(("a", "b"), [(2, 2), (0.5, 0.5), (0.2, 0.2), (3000, 10)])
@pytest.mark.parametrize("x", [[0] * 5, [1] * 5, [0, 1, 1], [0] * 90_000 + [1] * 10_000])
def test_a_beta_prior_gives_the_conjugate_posterior(a, b, x):
    assert_same(cl.posterior(cl.bernoulli, x, stats.beta(a, b)), cl.beta_bernoulli(x, a, b), 1e-6)


@pytest.mark.parametrize(("origin", "unit"), [(0, 1), (0, 1e-8), (1e6, 1), (0, 1e9)])
@pytest.mark.parametrize("conflict", [0, 60])
def test_a_normal_prior_gives_the_conjugate_posterior_in_any_units(origin, unit, conflict):
    x, mean = origin + unit * np.array([0.3, 1.2, -0.4]), origin + conflict * unit
    found = cl.posterior(cl.normal, x, stats.norm(mean, unit), fixed={"sigma2": unit**2})
    assert_same(found, cl.normal_normal(x, mean, unit**2, unit**2))


@pytest.mark.parametrize("log_prior", [lambda r: -np.log(r) / 2, lambda r: -math.log(r) / 2])
def test_an_improper_prior_is_given_as_a_function(log_prior):
    assert_same(cl.posterior(cl.poisson, [0, 2, 1], log_prior), stats.gamma(3.5, scale=1 / 3))


@pytest.mark.parametrize(("low", "high"), [(0.5, 0.6), (0.601, 0.602), (0.01, 0.011), (0.1, 0.9)])
def test_a_prior_function_may_have_a_narrow_support(low, high):
    found = cl.posterior(cl.bernoulli, [1, 0, 1], lambda p: 0 if low < p < high else -math.inf)
    area, moment = (np.diff(stats.beta(a, 2).cdf([low, high])).item() for a in (3, 4))
    assert found.mean() == pytest.approx(0.6 * moment / area, rel=1e-9)


def test_a_jump_in_the_prior_is_followed_wherever_it_falls():
    for jump in np.random.default_rng(0).uniform(0.05, 0.95, 60):
        found = cl.posterior(cl.bernoulli, [1, 0, 1], lambda p, at=jump: np.log(1 + 4 * (p < at)))
        area, moment = (1 + 4 * stats.beta(a, 2).cdf(jump) for a in (3, 4))
        assert found.mean() == pytest.approx(0.6 * moment / area, rel=1e-9)


def test_a_prior_function_may_raise_an_error_where_it_underflows():
    found = cl.posterior(cl.poisson, [0, 2, 1], lambda rate: math.log(math.exp(-2 * rate)))
    assert_same(found, stats.gamma(4, scale=1 / 5))


def test_a_prior_function_whose_support_is_not_found_is_named_as_the_cause():
    with pytest.raises(ValueError, match="prior is zero at every value tried"):
        cl.posterior(cl.bernoulli, [1, 0], lambda p: np.where(p == 0.3, 0, -np.inf))


def test_a_posterior_that_starts_at_the_largest_observation_is_pareto():
    found = cl.posterior(cl.uniform, [1, 4.3, 2], stats.pareto(2))
    assert_same(found, stats.pareto(5, scale=4.3))


def test_a_posterior_with_two_peaks_matches_quadrature():
    model = cl.Model(lambda x, m: -np.log1p((x - m) ** 2), {"m": (None, None)})
    x, prior = np.array([-20, -19, 30, 32.0]), stats.laplace(3, 40)

    def moment(k):
        def f(m):
            return m**k * np.exp(model.logpdf(x, m).sum() - abs(m - 3) / 40)

        return integrate.quad(f, -2000, 2000, points=[*x, 3], epsabs=0, limit=200)[0]

    assert cl.posterior(model, x, prior).mean() == pytest.approx(moment(1) / moment(0))


def test_what_does_not_exist_is_refused():
    with pytest.raises(cl.UndefinedError, match="improper"):
        cl.posterior(cl.poisson, [0, 0], lambda rate: -np.log(rate))
    with pytest.raises(cl.UndefinedError, match="improper"):
        cl.posterior(cl.uniform, [2], lambda theta: 0)
    heavy = cl.posterior(cl.uniform, [2, 1], lambda theta: 0)
    assert heavy.median() == pytest.approx(4)
    with pytest.raises(cl.UndefinedError, match="too heavy"):
        heavy.mean()
    with pytest.raises(cl.UndefinedError, match="impossible"):
        cl.posterior(cl.uniform, [2], stats.uniform(0, 1))
    with pytest.raises(ValueError, match="one free parameter"):
        cl.posterior(cl.normal, [2, 1], stats.norm())


def test_a_discrete_prior_gives_a_discrete_posterior():
    found = cl.posterior(
        cl.bernoulli, [1, 1, 0], stats.rv_discrete(values=([0.2, 0.5], [0.5, 0.5]))
    )
    assert found.mean() == pytest.approx((0.2 * 0.032 + 0.5 * 0.125) / 0.157)
    # Of a Poisson number of trials, the failures are Poisson whatever the successes.
    trials = cl.Model(lambda x, n: stats.binom.logpmf(x, n, 0.25), {"n": (0, None)})
    found = cl.posterior(trials, [700], stats.poisson(40))
    assert found.mean() == pytest.approx(730)
    assert found.interval(0.9) == stats.poisson(30, loc=700).interval(0.9)


@pytest.mark.parametrize("x", [[0, 0, 5, 1, 9, 0], [2, 3, 3, 2]])
def test_rounding_error_near_a_bound_gets_no_weight(x):
    def noisy(x, alpha):
        return stats.nbinom.logpmf(x, 1 / alpha, 1 / (1 + 2 * alpha))

    def moment(k):
        return integrate.quad(lambda a: a**k * np.exp(noisy(x, a).sum() - a), 0, 60, epsabs=0)[0]

    found = cl.posterior(cl.Model(noisy, {"alpha": (0, None)}), x, stats.expon())
    assert found.mean() == pytest.approx(moment(1) / moment(0))
