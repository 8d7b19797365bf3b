"""A model given only as a log-density is as accurate as a closed form, in any units."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

import courselib as cl

POSITIVE, REAL = (0, None), (None, None)
CUT = stats.chi2.ppf(0.95, 1)

geometric = cl.Model(lambda x, p: np.log(p) + (x - 1) * np.log1p(-p), {"p": (0, 1)})
rayleigh = cl.Model(lambda x, s: np.log(x / s**2) - (x / s) ** 2 / 2, {"s": POSITIVE})
pareto = cl.Model(
    lambda x, a, low: stats.pareto.logpdf(x, a, scale=low), {"a": POSITIVE, "low": POSITIVE}
)
censored = cl.Model(lambda x, rate: x[:, 1] * np.log(rate) - rate * x[:, 0], {"rate": POSITIVE})
inflated = cl.Model(
    lambda x, pi, rate: np.log(pi * (x == 0) + (1 - pi) * stats.poisson.pmf(x, rate)),
    {"pi": (0, 1), "rate": POSITIVE},
)
negative_binomial = cl.Model(
    lambda x, k, mu: stats.nbinom.logpmf(x, k, k / (k + mu)), {"k": POSITIVE, "mu": POSITIVE}
)


def samples(test):
    return settings(max_examples=12)(
        given(
            rng=st.integers(0, 10**6).map(np.random.default_rng),
            n=st.sampled_from([4, 30, 500]),
            unit=st.sampled_from([1e-8, 1.0, 1e9]),
        )(test)
    )


def close(expected, rel=1e-6):
    return pytest.approx(expected, rel=rel, abs=0)


def root(f, low, high):
    return optimize.brentq(f, low, high, xtol=1e-300, rtol=1e-15, maxiter=999)


def interval(loglik, top, low, high):
    def excess(value):
        return 2 * (loglik(top) - loglik(value)) - CUT

    return root(excess, low, top), root(excess, top, high)


def assert_same_fit(own, built_in):
    assert own.params == close(built_in.params)
    assert own.se == close(built_in.se)
    assert own.loglik == close(built_in.loglik)
    for name in own.params:
        assert own.profile_interval(name) == close(built_in.profile_interval(name))


@pytest.mark.parametrize("p", [0.9, 0.3, 1e-8])
def test_geometric_matches_its_formulas(p):
    x = np.random.default_rng(1).geometric(p, 40)
    fit, top = cl.mle(geometric, x), 1 / x.mean()
    expected = interval(lambda p: stats.geom.logpmf(x, p).sum(), top, 1e-20, 1 - 1e-12)
    assert fit.params["p"] == close(top, 1e-8)
    assert fit.se["p"] == close(top * math.sqrt((1 - top) / 40))
    assert fit.profile_interval("p") == close(expected)


def test_a_formula_that_is_nan_on_the_bound_still_has_its_maximum_there():
    fit = cl.mle(geometric, [1] * 8)
    assert (fit.params, fit.on_boundary) == ({"p": 1.0}, True)
    assert fit.profile_interval("p") == close((math.exp(-CUT / 16), 1))


@samples
def test_rayleigh_matches_its_formulas(rng, n, unit):
    x = rng.rayleigh(unit, n)
    fit, s = cl.mle(rayleigh, x), math.sqrt(np.mean(x**2) / 2)
    assert fit.params["s"] == close(s, 1e-8)
    assert fit.se["s"] == close(s / (2 * math.sqrt(n)))
    wald = cl.wald_test(rayleigh, x, {"s": s / 2})
    assert wald.z == close(math.sqrt(n))


@samples
def test_censored_lifetimes_match_their_formulas(rng, n, unit):
    times = np.append(rng.exponential(unit, n), unit / 2)
    seen, times = times < unit, np.minimum(times, unit)
    fit, rate = cl.mle(censored, np.column_stack([times, seen])), seen.sum() / times.sum()
    expected = interval(lambda r: seen.sum() * np.log(r) - r * times.sum(), rate, 1e-30, 1e30)
    assert fit.params["rate"] == close(rate, 1e-8)
    assert fit.se["rate"] == close(rate / math.sqrt(seen.sum()))
    assert fit.profile_interval("rate") == close(expected)


@samples
def test_a_pareto_minimum_is_found_exactly_on_the_edge_of_the_support(rng, n, unit):
    x = unit * (1 + rng.pareto(2, n))
    fit, a = cl.mle(pareto, x), n / np.log(x / x.min()).sum()
    assert (fit.params["low"], fit.on_boundary) == (x.min(), True)
    assert fit.params["a"] == close(a, 1e-8)
    lowest = x.min() * math.exp(-math.expm1(CUT / (2 * n)) / a)
    assert fit.profile_interval("low") == close((lowest, x.min()))
    assert cl.mle(pareto, x, fixed={"low": x.min()}).se == close({"a": a / math.sqrt(n)})


def test_a_support_with_strict_inequalities_has_its_supremum_on_the_edges():
    box = cl.Model(
        lambda x, a, b: np.where((a < x) & (x < b), -np.log(b - a), -np.inf), {"a": REAL, "b": REAL}
    )
    fit = cl.mle(box, [-2.0, 0.5, 3.0])
    assert fit.params == {"a": -2, "b": 3}
    assert fit.loglik == close(-3 * math.log(5))
    assert fit.profile_interval("b") == close((3, -2 + 5 * math.exp(CUT / 6)))


@samples
def test_a_normal_far_from_the_origin_matches_the_closed_form(rng, n, unit):
    own = cl.Model(cl.normal.logpdf, {"sigma2": POSITIVE, "mu": REAL})
    x = rng.normal(1e9 * unit, unit, n)
    assert_same_fit(cl.mle(own, x), cl.mle(cl.normal, x))


@samples
def test_a_regression_written_by_hand_matches_the_built_in(rng, n, unit):
    t = rng.normal(70, 7, n + 30)
    y = rng.random(len(t)) < special.expit((t - 70) / 7)
    own = cl.Model(
        lambda x, a, b: special.log_expit((2 * x[:, 0] - 1) * (a + b * x[:, 1])),
        {"a": REAL, "b": REAL},
    )
    built_in = cl.logistic_regression(np.column_stack([t**0, t * unit]), ["a", "b"])
    assert_same_fit(cl.mle(own, np.column_stack([y, t * unit])), cl.mle(built_in, y))


def test_a_parameter_near_1e_minus_100_is_not_taken_for_zero():
    own = cl.Model(
        lambda x, k, rate: np.log(k * rate) + (k - 1) * np.log(x) - rate * x**k,
        {"k": POSITIVE, "rate": POSITIVE},
    )
    x = [6.4e8, 3.2e8, 8.0e8, 7.2e8]
    expected = cl.mle(cl.weibull, x).profile_interval("shape", 0.999)
    assert cl.mle(own, x).profile_interval("k", 0.999) == close(expected)


def test_zero_inflation_matches_its_likelihood_equations_and_information():
    x = cl.datasets.lamb_movements().movements
    zeros, others = np.sum(x == 0), np.sum(x > 0)
    rate = root(lambda r: r / -np.expm1(-r) - x[x > 0].mean(), 0.01, 10)
    pi, e = 1 - x.mean() / rate, math.exp(-rate)
    p0, slope = pi + (1 - pi) * e, np.array([1 - e, -(1 - pi) * e])
    information = zeros * (np.outer(slope, slope) / p0**2 - [[0, e / p0], [e / p0, 1 - pi / p0]])
    information += np.diag([others / (1 - pi) ** 2, x.sum() / rate**2])
    fit = cl.mle(inflated, x)
    assert fit.params == close({"pi": pi, "rate": rate}, 1e-8)
    assert fit.information == close(information)
    assert fit.cov == close(np.linalg.inv(information))


def test_too_few_zeros_put_the_inflation_exactly_on_its_bound():
    x = [0, 1, 1, 2, 2, 1, 3, 1, 2, 1]
    fit = cl.mle(inflated, x)
    assert fit.on_boundary
    assert fit.params == close({"pi": 0, "rate": 1.4}, 1e-8)
    low, high = fit.profile_interval("pi")
    best = optimize.minimize_scalar(lambda r: -inflated.loglik(x, pi=high, rate=r), (1, 2))
    assert (low, 2 * (fit.loglik + best.fun)) == close((0, CUT))
    assert cl.lr_test(inflated, x, {"pi": 0}).statistic == pytest.approx(0, abs=1e-12)
    assert cl.score_test(inflated, x, {"rate": 2}).statistic == close(
        cl.score_test(cl.poisson, x, {"rate": 2}).statistic
    )
    assert cl.score_test(inflated, x, {"rate": 2}, "observed").statistic == close(
        cl.score_test(cl.poisson, x, {"rate": 2}, "observed").statistic
    )
    with pytest.raises(cl.UndefinedError, match="pi = 0 is on the boundary"):
        cl.wald_test(inflated, x, {"pi": 0.2})


def test_derivatives_on_a_bound_come_from_one_side():
    x, rate = cl.datasets.lamb_movements().movements, 0.4
    zeros, at = np.sum(x == 0), {"pi": 0, "rate": rate}
    score = [zeros * math.exp(rate) - len(x), x.sum() / rate - len(x)]
    cross = -zeros * math.exp(rate)
    first = zeros * math.expm1(rate) ** 2 + len(x) - zeros
    assert cl.score(inflated, x, at) == close(score)
    assert cl.observed_information(inflated, x, at) == close(
        np.array([[first, cross], [cross, x.sum() / rate**2]])
    )


@samples
def test_a_corner_is_found_but_has_no_standard_error(rng, n, unit):
    laplace = cl.Model(lambda x, a, b: -abs(x - a) / b - np.log(2 * b), {"a": REAL, "b": POSITIVE})
    x = rng.laplace(3 * unit, unit, n + 1)
    fit = cl.mle(laplace, x)
    assert fit.params == close({"a": np.median(x), "b": np.abs(x - np.median(x)).mean()})
    with pytest.raises(cl.UndefinedError, match="corner"):
        fit.wald_interval("a")


def test_the_score_test_of_a_laplace_location_asks_for_fisher_and_is_then_the_sign_test():
    def logpdf(x, a, b):
        return -abs(x - a) / b - np.log(2 * b)

    x, bounds = np.random.default_rng(0).laplace(3, 2, 15), {"a": REAL, "b": POSITIVE}
    with pytest.raises(cl.UndefinedError, match="fisher="):
        cl.score_test(cl.Model(logpdf, bounds), x, {"a": 2.8})
    laplace = cl.Model(logpdf, bounds, fisher=lambda a, b: np.eye(2) / b**2)
    assert cl.score_test(laplace, x, {"a": 2.8}).z == close(np.sign(x - 2.8).sum() / math.sqrt(15))


def test_the_higher_of_two_hills_is_found():
    cauchy = cl.Model(lambda x, mu: -np.log1p((x - mu) ** 2), {"mu": REAL})
    x, grid = [-30.0, -29.0, 20.0, 20.5, 21.0], np.linspace(-40, 40, 801)
    assert cl.mle(cauchy, x).loglik >= cauchy.loglik(x, mu=grid).max()


def test_a_maximum_at_infinity_is_refused_but_its_supremum_serves_the_lr_test():
    x = [2, 3, 3, 4, 3, 2, 4]
    with pytest.raises(cl.UndefinedError, match="levels off"):
        cl.mle(negative_binomial, x)
    drop = cl.mle(cl.poisson, x).loglik - negative_binomial.loglik(x, k=2, mu=3)
    assert cl.lr_test(negative_binomial, x, {"k": 2}).statistic == close(2 * drop, 1e-4)


def test_a_mean_lifetime_with_no_failures_is_infinite():
    model = cl.Model(lambda x, s: -x[:, 1] * np.log(s) - x[:, 0] / s, {"s": POSITIVE})
    with pytest.raises(cl.UndefinedError, match="levels off"):
        cl.mle(model, [[3, 0], [5, 0]])
    assert cl.lr_test(model, [[3, 0], [5, 0]], {"s": 4}).statistic == close(4)


def test_censored_weibull_lifetimes_match_r():
    def logpdf(x, k, s):
        weeks, relapsed = x.T
        return relapsed * np.log(k / s * (weeks / s) ** (k - 1)) - (weeks / s) ** k

    trial = cl.datasets.leukaemia()
    x = np.column_stack([trial.weeks, trial.relapsed])[trial.treatment == "6-MP"]
    fit = cl.mle(cl.Model(logpdf, {"k": POSITIVE, "s": POSITIVE}), x)
    # From survival::survreg(Surv(time, cens) ~ 1) on the 6-MP arm of MASS::gehan.
    assert fit.params == close({"k": 1.3537345238, "s": 33.7651509676}, 1e-8)
    assert fit.se == close({"k": 0.3768768269, "s": 9.2303429261}, 1e-7)


def test_an_edge_that_is_not_an_observation_is_still_found():
    model = cl.Model(lambda x, a: stats.uniform.logpdf(x, a, a), {"a": POSITIVE})
    assert cl.mle(model, [3, 4, 5]).params == close({"a": 2.5})


@pytest.mark.parametrize("unit", [1e-8, 1, 1e9])
def test_a_support_that_moves_with_three_parameters_matches_scipy(unit):
    x = stats.genextreme.rvs(0.2, loc=3, size=80, random_state=1)
    model = cl.Model(stats.genextreme.logpdf, {"c": (-1, 1), "loc": REAL, "scale": POSITIVE})
    c, loc, scale = cl.mle(model, x * unit).params.values()
    assert model.loglik(x, c=c, loc=loc / unit, scale=scale / unit) == close(
        stats.genextreme.logpdf(x, *stats.genextreme.fit(x)).sum()
    )


def test_a_log_density_may_raise_an_error_beside_a_bound():
    model = cl.Model(
        lambda x, rho: stats.multivariate_normal.logpdf(x, cov=[[1, rho], [rho, 1]]),
        {"rho": (-1, 1)},
    )
    assert cl.mle(model, [[1, 1], [-1, -1], [1, 1], [1, -1]]).params == close({"rho": 0.5})


def test_an_interval_that_the_data_cannot_close_runs_to_infinity():
    assert cl.mle(negative_binomial, [0, 1, 5, 2, 3]).profile_interval("k")[1] == math.inf


def test_separation_in_a_regression_written_by_hand_is_refused():
    own = cl.Model(
        lambda x, a, b: special.log_expit((2 * x[:, 0] - 1) * (a + b * x[:, 1])),
        {"a": REAL, "b": REAL},
    )
    with pytest.raises(cl.UndefinedError, match="does not exist"):
        cl.mle(own, [[0, 1], [0, 2], [0, 3], [1, 4], [1, 5]])


@pytest.mark.parametrize("mean", [lambda a, b: a + b, lambda a, b: a * b, lambda a, b: a])
def test_parameters_that_cannot_be_told_apart_get_no_standard_errors(mean):
    model = cl.Model(lambda x, a, b: -((x - mean(a, b)) ** 2), {"a": REAL, "b": REAL})
    with pytest.raises(cl.UndefinedError):
        cl.mle(model, [1.0, 2.0, 4.5]).wald_interval("a")


def test_an_unbounded_likelihood_is_refused():
    with pytest.raises(cl.UndefinedError, match="unbounded"):
        cl.mle(cl.Model(cl.normal.logpdf, cl.normal.bounds), [2.5, 2.5, 2.5])


@pytest.mark.parametrize(
    "logpdf",
    [lambda x, a: a * x, lambda x, a: np.random.default_rng(int(abs(a) * 1e9 % 1e9)).random(3)],
    ids=["rising for ever", "noise"],
)
def test_failure_to_converge_is_an_error(logpdf):
    with pytest.raises(ValueError, match=r"converge|does not exist"):
        cl.mle(cl.Model(logpdf, {"a": REAL}), [1.0, 2.0, 3.0])


def test_data_outside_the_support_are_named():
    model = cl.Model(lambda x, p: stats.geom.logpmf(x, p), {"p": (0, 1)})
    with pytest.raises(ValueError, match=r"observation -3\.0.*support"):
        cl.mle(model, [1, -3, 2])


def test_a_summed_log_density_is_explained():
    with pytest.raises(ValueError, match="Do not sum"):
        cl.mle(cl.Model(lambda x, mu: -np.sum((x - mu) ** 2), {"mu": REAL}), [1, 2])


def test_the_math_module_may_fail_on_a_bound():
    model = cl.Model(lambda x, p: x * math.log(p) + (1 - x) * math.log(1 - p), {"p": (0, 1)})
    assert cl.mle(model, [0, 0, 0]).params == {"p": 0}


def test_a_start_chooses_the_hill():
    def logpdf(x, mu):
        return -np.log1p((x - mu) ** 2)

    model = cl.Model(logpdf, {"mu": REAL}, start=lambda x: {"mu": x.min()})
    assert cl.mle(model, [-30.0, -29.0, 20.0, 20.5, 21.0]).params["mu"] < -28
