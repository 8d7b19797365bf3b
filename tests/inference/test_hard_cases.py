"""Outliers, far origins, flat tops and mislabelled input, against exact or independent values."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import courselib as cl

POSITIVE, REAL = (0, None), (None, None)


def close(expected, rel=1e-6):
    return pytest.approx(expected, rel=rel, abs=0)


def line(x):
    return np.column_stack([np.ones(len(x)), x])


# The coefficients and standard errors below come from Newton's method in 90-digit arithmetic.
@pytest.mark.parametrize("outlier", [1e6, 1e9, 1e12, 1e18])
@pytest.mark.parametrize(
    ("regression", "y", "beta", "se"),
    [
        (
            cl.logistic_regression,
            [0, 1, 0, 0, 1, 1, 1],
            [-2.35776412, 0.67364689],
            [2.34399252, 0.61400324],
        ),
        (
            cl.poisson_regression,
            [9, 7, 4, 5, 1, 2, 0],
            [2.56884891, -0.34052369],
            [0.36726078, 0.1224637],
        ),
    ],
)
def test_an_outlier_that_agrees_with_the_trend_is_not_separation(regression, y, beta, se, outlier):
    fit = cl.mle(regression(line([1, 2, 3, 4, 5, 6, outlier])), y)
    assert list(fit.params.values()) == close(beta)
    assert list(fit.se.values()) == close(se)


def test_an_overlap_however_thin_has_an_mle():
    model = cl.logistic_regression(line([-3, -2, -1, 1e-10, 0, 1, 2, 3]))
    fit = cl.mle(model, [0, 0, 0, 0, 1, 1, 1, 1])
    assert fit.params["x1"] == close(24.4121453)
    assert list(fit.se.values()) == close([1.41421356, 141421.356])


@pytest.mark.parametrize("x", [[1, 2, 3, 4, 5, 1e12], [-1e3, -1, 0, 1e-7, 1, 1e3]])
def test_a_gap_however_thin_is_complete_separation(x):
    test = cl.lr_test(cl.logistic_regression(line(x)), [0, 0, 0, 1, 1, 1], {"x1": 0})
    assert test.statistic == close(12 * math.log(2))


@pytest.mark.parametrize("slope", [100, 1e3, 1e5])
def test_a_poisson_intercept_is_refitted_under_a_slope_that_overflows_the_mean(slope):
    x, y = np.array([-1.5, 0, 0.3, 1, 2.5]), [3, 1, 4, 1, 5]
    fit = cl.mle(cl.poisson_regression(line(x)), y, fixed={"x1": slope})
    assert fit.params["x0"] == close(math.log(14) - special.logsumexp(slope * x), 1e-10)


@pytest.mark.parametrize("model", [cl.normal, cl.linear_regression(np.ones(3), ["mu"])])
def test_a_mean_near_1e9_is_tested_before_it_is_rounded(model):
    x, null = [1e9 + 0.001, 1e9 + 0.002, 1e9 + 0.0045], 1e9 + 0.002
    mean = sum(map(Fraction, x)) / 3
    ratio = float(3 * (mean - Fraction(null)) ** 2 / sum((Fraction(v) - mean) ** 2 for v in x))
    found = [t(model, x, {"mu": null}).statistic for t in (cl.wald_test, cl.score_test, cl.lr_test)]
    assert found == close([3 * ratio, 3 * ratio / (1 + ratio), 3 * math.log1p(ratio)], 1e-9)


@pytest.mark.parametrize(
    ("model", "pair", "null", "loglik"),
    [
        (cl.bernoulli, [0, 1], {"p": 0.5000001}, lambda p: (p * (1 - p)).ln()),
        (cl.poisson, [0, 1], {"rate": 0.5000001}, lambda rate: rate.ln() - 2 * rate),
        (cl.exponential, [1, 3], {"rate": 0.5000001}, lambda rate: 2 * rate.ln() - 4 * rate),
        (cl.normal, [0, 1], {"mu": 0.5000001}, lambda mu: -(mu**2 + (1 - mu) ** 2).ln()),
        (
            cl.linear_regression(np.ones(10_000)),
            [0, 1],
            {"x0": 0.5000001},
            lambda mu: -(mu**2 + (1 - mu) ** 2).ln(),
        ),
    ],
)
def test_a_tiny_likelihood_ratio_keeps_its_digits(model, pair, null, loglik):
    exact = 10_000 * (loglik(Decimal("0.5")) - loglik(Decimal(*null.values())))
    assert cl.lr_test(model, pair * 5000, null).statistic == close(float(exact))


def test_a_null_of_1e_minus_300_has_a_score_test():
    assert cl.score_test(cl.bernoulli, [1, 0], {"p": 1e-300}).statistic == close(0.5e300)
    assert cl.score_test(cl.poisson, [1, 0], {"rate": 1e-300}).statistic == close(0.5e300)


def test_a_profile_interval_can_end_a_hundred_powers_of_ten_away():
    x = [1e-8, 1, 1e8]
    low, _ = cl.mle(cl.gamma, x).profile_interval("rate", 0.9999)
    assert 0 < low < 1e-100
    assert cl.lr_test(cl.gamma, x, {"rate": low}).pvalue == close(1e-4)


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_a_variance_that_no_float_can_hold_is_refused(unit):
    x = unit * np.array([1, 2, 4])
    for model in (cl.normal, cl.linear_regression(np.ones(3))):
        with pytest.raises(ValueError, match="other units"):
            cl.mle(model, x)
    with pytest.raises(ValueError, match="other units"):
        cl.t_test(x, 2 * x)


@pytest.mark.parametrize("n", [2, 4, 10, 100])
@pytest.mark.parametrize(("origin", "unit"), [(0, 1), (1e9, 1), (0, 1e-8)])
def test_the_laplace_location_is_the_usual_median_when_n_is_even(n, origin, unit):
    laplace = cl.Model(lambda x, m, b: -abs(x - m) / b - np.log(2 * b), {"m": REAL, "b": POSITIVE})
    x = origin + unit * np.random.default_rng(n).laplace(size=n)
    fit = cl.mle(laplace, x)
    assert fit.params["m"] == np.median(x)
    assert fit.params["b"] == close(abs(x - np.median(x)).mean())


def test_a_uniform_can_be_written_with_a_width():
    model = cl.Model(lambda x, a, w: stats.uniform.logpdf(x, a, w), {"a": REAL, "w": POSITIVE})
    assert cl.mle(model, [-2, -0.3, 0, 0.1, 0.4, 1.9]).params == close({"a": -2, "w": 3.9})


@pytest.mark.parametrize(
    "logpdf",
    [lambda x, p: np.log(p if x == 1 else 1 - p), lambda x, p: math.log(p**x * (1 - p) ** (1 - x))],
)
def test_a_log_density_for_one_observation_at_a_time_is_explained(logpdf):
    with pytest.raises(ValueError, match="all the observations at once"):
        cl.mle(cl.Model(logpdf, {"p": (0, 1)}), [0, 1, 1])


def test_a_mode_at_the_end_of_a_shifted_prior_keeps_its_density():
    mode = cl.map_estimate(cl.bernoulli, [0, 1, 1], stats.uniform(0.1, 0.2))
    assert mode.log_posterior == close(math.log(0.3**2 * 0.7 / 0.2))
    mode = cl.map_estimate(cl.bernoulli, [0, 1, 1], stats.beta(2, 0.5, 0.2, 0.6))
    assert (mode.params["p"], mode.log_posterior) == (0.8, math.inf)


def test_pandas_labels_in_two_orders_are_refused():
    counts = pd.Series({"b": 7, "a": 3})
    probs = pd.Series({"a": 0.3, "b": 0.7})
    for call in (
        lambda: cl.goodness_of_fit(counts, probs),
        lambda: cl.sign_flip_test(counts, probs),
        lambda: cl.mle(cl.poisson_regression(probs.to_frame()), counts),
    ):
        with pytest.raises(ValueError, match="different orders"):
            call()
    assert cl.goodness_of_fit(counts.sort_index(), probs).pvalue == close(1)
    assert cl.sign_flip_test(counts, pd.Series([1, 2])).statistic == close(3.5)


@pytest.mark.parametrize(
    ("statistic", "cause"), [(np.median, "compare the two samples"), (cl.t_test, "one number")]
)
def test_a_function_that_is_no_two_sample_statistic_is_explained(statistic, cause):
    with pytest.raises(ValueError, match=cause):
        cl.permutation_test([1, 3, 2], [4, 5, 7], statistic)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("unit", [1e-8, 1e8])
def test_degrees_of_freedom_do_not_depend_on_the_units(seed, unit):
    def logpdf(x, df, m, s):
        constant = special.gammaln((df + 1) / 2) - special.gammaln(df / 2) - np.log(df * np.pi) / 2
        return constant - np.log(s) - (df + 1) / 2 * np.log1p(((x - m) / s) ** 2 / df)

    model = cl.Model(logpdf, {"df": POSITIVE, "m": REAL, "s": POSITIVE})
    x = np.random.default_rng(seed).standard_t(3, 60)
    df, m, s = cl.mle(model, x).params.values()
    assert df == close(stats.t.fit(x)[0], 1e-3)
    assert cl.mle(model, unit * x).params == close({"df": df, "m": unit * m, "s": unit * s})


def test_the_highest_of_a_cauchy_likelihood_s_hills_is_found():
    model = cl.Model(lambda x, m: -np.log1p((x - m) ** 2), {"m": REAL})
    rng = np.random.default_rng(0)
    for _ in range(150):
        x = 10 * rng.standard_cauchy(rng.integers(3, 12))
        grid = np.add.outer(x, np.linspace(-1, 1, 201)).ravel()
        assert cl.mle(model, x).loglik >= model.logpdf(x[:, None], grid).sum(axis=0).max() - 1e-9


@pytest.mark.parametrize("n", [4096, 4097, 8192, 100_000])
def test_a_long_normal_sample_has_numpys_variance(n):
    x = np.random.default_rng(n).normal(size=n)
    assert cl.mle(cl.normal, x).params["sigma2"] == pytest.approx(x.var(), rel=1e-12)
