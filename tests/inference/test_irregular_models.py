"""Log-densities with a hole, several maxima, or parameters that cannot be told apart."""

import math

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit, gamma, gammaln

import courselib as cl

POSITIVE, REAL = (0, None), (None, None)
CUT = stats.chi2.ppf(0.95, 1)
KICKS = np.repeat(range(5), [109, 65, 22, 3, 1])
LAMB = cl.datasets.lamb_movements().movements
HOURS = cl.datasets.aircondit().hours


def with_gammaln(x, mu, alpha):
    r = 1 / alpha
    ways = gammaln(x + r) - gammaln(r) - gammaln(x + 1)
    return ways + r * np.log(r / (r + mu)) + x * np.log(mu / (r + mu))


def with_powers(x, mu, alpha):
    rising = np.prod([np.where(x > j, 1 + j * alpha, 1) for j in range(8)], axis=0)
    return np.log(rising * mu**x / gamma(x + 1) * (1 + alpha * mu) ** (-x - 1 / alpha))


def with_scipy(x, mu, alpha):
    return stats.nbinom.logpmf(x, 1 / alpha, 1 / (1 + alpha * mu))


def dispersed(logpdf):
    return cl.Model(logpdf, {"mu": POSITIVE, "alpha": POSITIVE})


inflated = cl.Model(
    lambda x, pi, rate: np.log(pi * (x == 0) + (1 - pi) * stats.poisson.pmf(x, rate)),
    {"pi": (0, 1), "rate": POSITIVE},
)


def cauchy(bounds):
    return cl.Model(lambda x, m: -np.log1p((x - m) ** 2), {"m": bounds})


@pytest.mark.parametrize("logpdf", [with_gammaln, with_powers, with_scipy])
def test_a_log_density_that_fails_on_a_bound_has_its_limit_there(logpdf):
    model, null = dispersed(logpdf), {"alpha": 0}
    assert cl.mle(model, KICKS).params == pytest.approx({"mu": 0.61, "alpha": 0})
    assert cl.lr_test(model, KICKS, null).statistic == pytest.approx(0, abs=1e-7)
    assert cl.score_test(model, KICKS, null).statistic == 0
    test = cl.lr_test(model, LAMB, null)
    assert (test.statistic, test.irregular) == (pytest.approx(28.834, abs=5e-4), True)
    # Lee's statistic for overdispersion.
    lee = ((LAMB - LAMB.mean()) ** 2 - LAMB).sum() ** 2 / (2 * len(LAMB) * LAMB.mean() ** 2)
    assert cl.score_test(model, LAMB, null).statistic == pytest.approx(lee, rel=1e-5)
    assert model.loglik(LAMB, mu=0.4, alpha=0) == pytest.approx(cl.poisson.loglik(LAMB, rate=0.4))


def test_a_limit_that_cannot_be_found_is_an_error_not_a_p_value_of_zero():
    def overflows(x, mu, alpha):
        r = 1 / alpha
        return np.log(gamma(x + r) / gamma(r) / gamma(x + 1) * r**r * mu**x / (r + mu) ** (r + x))

    with pytest.raises(cl.ConvergenceError, match=r"NaN at alpha = 0.*gammaln"):
        cl.lr_test(dispersed(overflows), LAMB, {"alpha": 0})


@pytest.mark.parametrize(
    "logpdf",
    [
        lambda x, xi, s: -np.log(s) - (1 + 1 / xi) * np.log1p(xi * x / s),
        lambda x, xi, s: np.log((1 + xi * x / s) ** (-1 - 1 / xi) / s),
    ],
)
def test_a_hole_inside_the_bounds_is_filled_by_its_limit(logpdf):
    model = cl.Model(logpdf, {"xi": (-0.5, None), "s": POSITIVE})
    expected = 2 * (cl.mle(model, HOURS).loglik - cl.mle(cl.exponential, HOURS).loglik)
    assert cl.lr_test(model, HOURS, {"xi": 0}).statistic == pytest.approx(expected, rel=1e-6)


def test_a_hole_is_filled_all_along_a_grid():
    model = cl.Model(
        lambda x, xi, s: np.log((1 + xi * x / s) ** (-1 - 1 / xi) / s), {"xi": REAL, "s": POSITIVE}
    )
    scales = np.linspace(50, 200, 100)
    grid = model.loglik(HOURS, xi=np.array([[0], [0.1]]), s=scales)
    assert grid[0] == pytest.approx(cl.exponential.loglik(HOURS, rate=1 / scales))


@pytest.mark.parametrize("bounds", [POSITIVE, REAL, (0, 1000), (None, 200)])
def test_the_highest_hill_is_found_whatever_the_bounds(bounds):
    fit = cl.mle(cauchy(bounds), [90.5, 97.1, 89.6, 98.5, 130.9])
    assert fit.params["m"] == pytest.approx(97.38, abs=0.005)


def test_a_confidence_set_in_pieces_holds_all_that_the_test_keeps():
    x, model = np.array([-10, -9.8, 0, 5, 12]), cauchy(REAL)
    fit, grid = cl.mle(model, x), np.linspace(-15, 15, 3001)
    kept = 2 * (fit.loglik - model.logpdf(x[:, None], grid).sum(axis=0)) < CUT
    pieces = fit.profile_set("m")
    assert np.ravel(pieces) == pytest.approx(grid[1:][np.diff(kept)], abs=0.011)
    assert fit.profile_interval("m") == (pieces[0][0], pieces[-1][1])


def test_the_set_for_a_ratio_can_be_two_rays():
    model = cl.Model(
        lambda x, ratio, mu: -((x[:, 0] - ratio * mu) ** 2 + (x[:, 1] - mu) ** 2) / 2,
        {"ratio": REAL, "mu": REAL},
    )
    fit = cl.mle(model, [[2.5, 0.0], [3.0, 1.0], [3.5, 0.5]])
    # Fieller: 3 (3 - 0.5 ratio)^2 = CUT (1 + ratio^2).
    low, high = sorted(np.roots([0.75 - CUT, -9, 27 - CUT]))
    assert np.ravel(fit.profile_set("ratio")) == pytest.approx([-math.inf, low, high, math.inf])


def test_a_mixture_needs_no_start():
    def logpdf(x, w, a, b):
        return np.log(w * np.exp(-((x - a) ** 2) / 2) + (1 - w) * np.exp(-((x - b) ** 2) / 2))

    rng = np.random.default_rng(1)
    x = np.repeat([-6, 0, 7], [30, 20, 10]) + rng.normal(size=60)
    model = cl.Model(logpdf, {"w": (0, 1), "a": REAL, "b": REAL})
    tops = [
        -optimize.minimize(lambda t: -logpdf(x, expit(t[0]), *t[1:]).sum(), [0, a, b]).fun
        for a, b in [(-6, 2), (-3, 7)]
    ]
    assert cl.mle(model, x).loglik == pytest.approx(max(tops))


@pytest.mark.parametrize(
    ("logpdf", "bounds", "x"),
    [
        (lambda x, a, b, s: cl.normal.logpdf(x, a + b, s), [REAL, REAL, POSITIVE], HOURS),
        (lambda x, a, b, s: cl.normal.logpdf(x, s, a * b), [POSITIVE, POSITIVE, REAL], HOURS),
        (lambda x, a, b, s: cl.gamma.logpdf(x, s, a / b), [POSITIVE] * 3, HOURS),
        (lambda x, a, b, s: cl.poisson.logpdf(x, a * b * s), [(0, 1), (0, 1), POSITIVE], LAMB),
        (lambda x, a, b, s: cl.bernoulli.logpdf(x, a * b + s * 0), [(0, 1)] * 3, LAMB > 0),
    ],
)
def test_parameters_that_are_not_identified_are_named(logpdf, bounds, x):
    model = cl.Model(logpdf, dict(zip("abs", bounds, strict=True)))
    with pytest.raises(cl.UndefinedError, match="not identified"):
        cl.mle(model, x)
    for test in (cl.wald_test, cl.score_test, cl.lr_test):
        with pytest.raises(cl.UndefinedError, match="not identified"):
            test(model, x, {"a": 0.9, "b": 0.8})


def test_holding_one_of_them_identifies_the_rest():
    model = cl.Model(lambda x, a, b: cl.poisson.logpdf(x, a + b), {"a": REAL, "b": POSITIVE})
    assert cl.mle(model, KICKS, {"b": 0.5}).params["a"] == pytest.approx(0.11)


def test_a_slope_that_leads_out_of_bounds_is_no_evidence():
    model = cl.Model(cl.normal.logpdf, {"mu": POSITIVE, "sigma2": POSITIVE})
    assert cl.score_test(model, -HOURS, {"mu": 0}).pvalue == 1
    inward = cl.score_test(model, HOURS, {"mu": 0})
    assert inward.statistic == pytest.approx(cl.score_test(cl.normal, HOURS, {"mu": 0}).statistic)
    assert "nominal" in repr(inward)


def test_the_score_test_for_zero_inflation_is_van_den_broeks():
    n, zeros, p0 = len(LAMB), np.sum(LAMB == 0), math.exp(-LAMB.mean())
    expected = (zeros - n * p0) ** 2 / (n * p0 * (1 - p0) - n * LAMB.mean() * p0**2)
    assert cl.score_test(inflated, LAMB, {"pi": 0}).statistic == pytest.approx(expected)


def test_models_that_are_not_nested_are_refused_whichever_fits_better():
    x = np.random.default_rng(0).normal(10, 1, 20)
    lognormal = cl.Model(
        lambda x, m, s: stats.lognorm.logpdf(x, s, scale=m), {"m": POSITIVE, "s": POSITIVE}
    )
    for full in (cl.normal, lognormal):
        with pytest.raises(ValueError, match="not nested"):
            cl.nested_lr_test(cl.mle(cl.exponential, x), cl.mle(full, x))
    X = np.column_stack([x**0, np.sin(range(20)), np.cos(range(20)), x + np.arange(20) / 9])
    with pytest.raises(ValueError, match="not nested"):
        cl.nested_lr_test(*(cl.mle(cl.linear_regression(X[:, j]), x) for j in ([0, 1], [0, 2, 3])))


@pytest.mark.parametrize(
    ("small", "full", "x", "null"),
    [
        (cl.poisson, inflated, LAMB, {"pi": 0}),
        (cl.poisson, dispersed(with_gammaln), LAMB, {"alpha": 0}),
        (cl.exponential, cl.weibull, HOURS, {"shape": 1}),
    ],
)
def test_nested_models_are_treated_as_lr_test_treats_them(small, full, x, null):
    nested, direct = cl.nested_lr_test(cl.mle(small, x), cl.mle(full, x)), cl.lr_test(full, x, null)
    assert (nested.pvalue, nested.note) == (pytest.approx(direct.pvalue), direct.note)


def test_a_model_that_is_the_limit_of_another_is_nested_on_its_boundary():
    full = cl.Model(lambda x, mu, k: with_gammaln(x, mu, 1 / k), {"mu": POSITIVE, "k": POSITIVE})
    test = cl.nested_lr_test(cl.mle(cl.poisson, LAMB), cl.mle(full, LAMB))
    assert (test.statistic, test.irregular) == (pytest.approx(28.834, abs=5e-4), True)


def test_columns_given_as_rows_are_explained():
    model = cl.Model(lambda x, r: x[:, 1] * np.log(r) - r * x[:, 0], {"r": POSITIVE})
    with pytest.raises(ValueError, match="pass them as a tuple"):
        cl.mle(model, [HOURS, HOURS > 10])


@pytest.mark.parametrize("n", [80, 3000])
def test_a_log_density_that_links_its_observations_is_given_them_all_in_order(n):
    x = np.random.default_rng(2).poisson(3, n) - 3.0
    model = cl.Model(lambda x, phi: -((x - phi * np.roll(x, 1)) ** 2) / 2, {"phi": REAL})
    assert cl.mle(model, x).params["phi"] == pytest.approx(x @ np.roll(x, 1) / (x @ x))


def test_a_log_density_that_mixes_up_arrays_of_parameters_is_called_with_numbers():
    def logpdf(x, a, b):
        return cl.normal.logpdf(x, a, np.sum([b, 1.0 + 0 * b]))

    fit = cl.mle(cl.Model(logpdf, {"a": REAL, "b": POSITIVE}), HOURS)
    assert fit.params == pytest.approx({"a": HOURS.mean(), "b": HOURS.var() - 1})


def test_a_peak_on_a_ridge_that_bends_has_standard_errors():
    x = stats.johnsonsu.rvs(2, 2, 100, 2, size=100, random_state=1)
    model = cl.Model(
        stats.johnsonsu.logpdf, {"a": REAL, "b": POSITIVE, "loc": REAL, "scale": POSITIVE}
    )
    fit = cl.mle(model, x)
    assert fit.loglik >= stats.johnsonsu.logpdf(x, *stats.johnsonsu.fit(x)).sum() - 1e-9
    assert np.isfinite(list(fit.se.values())).all()


def test_the_labels_of_an_uneven_mixture_are_tried_both_ways():
    def logpdf(x, a, b):
        return np.logaddexp(np.log(0.3) - (x - a) ** 2 / 2, np.log(0.7) - (x - b) ** 2 / 2)

    for few, many in [(0.0, 20.0), (20.0, 0.0)]:
        x = np.repeat([few, many], [10, 30]) + np.tile([-1, 1], 20)
        fit = cl.mle(cl.Model(logpdf, {"a": REAL, "b": REAL}), x)
        assert fit.params == pytest.approx({"a": few, "b": many}, abs=1e-6)


@pytest.mark.parametrize("seed", range(2))
def test_parameters_that_only_the_support_identifies_are_identified(seed):
    x = np.random.default_rng(seed).uniform(8, 13, 40)
    model = cl.Model(
        lambda x, m, h: np.where(abs(x - m) <= h, -np.log(2 * h), -np.inf),
        {"m": REAL, "h": POSITIVE},
    )
    assert cl.mle(model, x).params == pytest.approx(
        {"m": (x.min() + x.max()) / 2, "h": np.ptp(x) / 2}
    )


@pytest.mark.parametrize("seed", range(6))
def test_of_two_equal_maxima_the_positive_one_is_given(seed):
    x = np.random.default_rng(seed).normal(3, 2 * 5**seed, 20)
    model = cl.Model(lambda x, m, s: cl.normal.logpdf(x, m, s**2), {"m": REAL, "s": REAL})
    assert cl.mle(model, x).params["s"] == pytest.approx(x.std())
