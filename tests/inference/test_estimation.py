"""The built-in models, their fits and the three likelihood tests."""

import dataclasses
import math

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import courselib as cl

HOURS = cl.datasets.aircondit().hours
TESTS = (cl.wald_test, cl.score_test, cl.lr_test)
MODELS = [
    (cl.bernoulli, {"p": 0.3}, stats.bernoulli(0.3).logpmf),
    (cl.poisson, {"rate": 2.5}, stats.poisson(2.5).logpmf),
    (cl.exponential, {"rate": 4}, stats.expon(scale=0.25).logpdf),
    (cl.normal, {"mu": -1, "sigma2": 9}, stats.norm(-1, 3).logpdf),
    (cl.gamma, {"shape": 0.7, "rate": 5}, stats.gamma(0.7, scale=0.2).logpdf),
    (cl.weibull, {"shape": 1.8, "scale": 3}, stats.weibull_min(1.8, scale=3).logpdf),
    (cl.uniform, {"theta": 7}, stats.uniform(0, 7).logpdf),
]


def close(expected, rel=1e-9):
    return pytest.approx(expected, rel=rel, abs=0)


def each(models):
    return pytest.mark.parametrize(
        ("model", "params", "logpdf"), models, ids=[model.name for model, *_ in models]
    )


@each(MODELS)
def test_densities_match_scipy(model, params, logpdf):
    x = model.sample(20, rng=1, **params)
    assert model.logpdf(x, **params) == close(logpdf(x))
    assert model.loglik(x, **params) == close(logpdf(x).sum())


@each(MODELS)
def test_a_grid_of_parameters_gives_a_grid_of_log_likelihoods(model, params, logpdf):
    x, factors = model.sample(9, rng=2, **params), np.array([[1.0, 1.5], [2.0, -1.0]])
    grid = {name: value * factors for name, value in params.items()}
    found = model.loglik(x, **grid)
    assert found == close(cl.Model(model.logpdf, model.bounds).loglik(x, **grid))
    assert (found[0, 0], found[1, 1]) == close((logpdf(x).sum(), -math.inf))


@each(MODELS[:-1])
def test_derivatives_match_the_numerical_route_away_from_the_mle(model, params, logpdf):
    x, plain = model.sample(30, rng=3, **params), cl.Model(model.logpdf, model.bounds)
    at = {name: 1.4 * value for name, value in params.items()}
    assert cl.score(model, x, at) == close(cl.score(plain, x, at), 1e-6)
    expected = cl.observed_information(plain, x, at)
    assert cl.observed_information(model, x, at) == close(expected, 1e-6)


@each(MODELS[:-1])
def test_fisher_information_is_the_mean_observed_information(model, params, logpdf):
    n = 200_000
    observed = cl.observed_information(model, model.sample(n, rng=4, **params), params)
    expected = cl.fisher_information(model, params, n)
    scales = np.sqrt(np.diag(expected))
    assert np.abs((observed - expected) / np.outer(scales, scales)).max() < 0.02


@each(MODELS[3:6])
@pytest.mark.parametrize("tested", [[0], [1], [0, 1]])
def test_nuisance_parameters_are_refitted_as_on_the_numerical_route(model, params, logpdf, tested):
    x = model.sample(40, rng=5, **params)
    plain = cl.Model(model.logpdf, model.bounds, fisher=model.fisher)
    null = {model.names[j]: 1.2 * params[model.names[j]] for j in tested}
    for test in TESTS:
        ours, theirs = test(model, x, null), test(plain, x, null)
        assert (ours.df, ours.statistic) == close((len(tested), theirs.statistic), 1e-6)
    assert cl.mle(model, x, null).se == close(cl.mle(plain, x, null).se, 1e-6)


def test_the_three_tests_of_a_normal_mean_are_functions_of_t():
    x = cl.datasets.darwin_maize().difference
    n, t = len(x), stats.ttest_1samp(x, 40).statistic
    wald, score, lr = (test(cl.normal, x, {"mu": 40}) for test in TESTS)
    assert wald.statistic == close(n * t**2 / (n - 1))
    assert score.statistic == close(n * t**2 / (n - 1 + t**2))
    assert lr.statistic == close(n * math.log1p(t**2 / (n - 1)))
    assert wald.z < lr.z < score.z < 0


@settings(max_examples=30)
@given(st.integers(0, 1000), st.sampled_from([1e-100, 1e-8, 1e9, 1e100]), st.floats(0.05, 1e6))
@pytest.mark.parametrize("model", [cl.gamma, cl.weibull], ids=["gamma", "weibull"])
def test_inference_on_a_shape_does_not_depend_on_units(model, seed, unit, shape):
    x = model.sample(12, seed, **dict(zip(model.names, (shape, 1), strict=True)))

    def summary(x):
        fit = cl.mle(model, x)
        tests = [test(model, x, {"shape": 3 * shape}).statistic for test in TESTS]
        return [fit.params["shape"], fit.se["shape"], *fit.profile_interval("shape"), *tests]

    assert summary(x * unit) == close(summary(x), 1e-6)


@pytest.mark.parametrize("shift", [10, 1e3, 1e6, 1e9, 1e11])
def test_huge_gamma_shapes_match_exact_arithmetic(shift):
    x = HOURS + shift
    fit = cl.mle(cl.gamma, x)
    with mp.workdps(70):
        n, mean, mean_log = len(x), mp.fsum(x) / len(x), mp.fsum(map(mp.log, x)) / len(x)
        gap = mp.log(mean) - mean_log
        a = mp.findroot(lambda a: mp.log(a) - mp.digamma(a) - gap, (0.4 / gap, 1 / gap), "anderson")
        loglik = n * (a * mp.log(a / mean) - mp.loggamma(a) + (a - 1) * mean_log - a)
        expected = [a, mp.sqrt(a / n / (a * mp.psi(1, a) - 1)), loglik]
    assert [fit.params["shape"], fit.se["shape"], fit.loglik] == close(list(map(float, expected)))


@pytest.mark.parametrize("unit", [1e-200, 1e-8, 1, 1e200])
def test_a_large_gamma_sample_matches_scipy(unit):
    x = cl.gamma.sample(5003, rng=7, shape=2, rate=1)
    assert cl.mle(cl.gamma, x * unit).params["shape"] == close(stats.gamma.fit(x, floc=0)[0])


def test_a_variance_keeps_its_digits_when_the_first_value_is_an_outlier():
    x = np.append(1e9, np.random.default_rng(8).normal(size=100_000))
    assert cl.mle(cl.normal, x).params == close({"mu": x.mean(), "sigma2": x.var()})


def test_the_uniform_has_an_interval_and_an_lr_test_but_no_standard_error():
    x = [0.5, 3.0, 2.0, 1.0]
    fit, test = cl.mle(cl.uniform, x), cl.lr_test(cl.uniform, x, {"theta": 6})
    assert (fit.params, fit.on_boundary) == ({"theta": 3}, True)
    assert fit.profile_interval("theta") == close((3, 3 * math.exp(stats.chi2.ppf(0.95, 1) / 8)))
    assert test.statistic == close(8 * math.log(2))
    assert "Wilks's theorem does not apply" in repr(test)
    assert cl.lr_test(cl.uniform, x, {"theta": 2}).pvalue == 0
    for undefined in (cl.wald_test, cl.score_test):
        with pytest.raises(cl.UndefinedError):
            undefined(cl.uniform, x, {"theta": 6})


def test_the_wald_interval_is_the_estimate_plus_or_minus_z_standard_errors():
    expected = stats.norm.interval(0.9, 0.6, math.sqrt(0.24 / 5))
    assert cl.mle(cl.bernoulli, [1, 0, 0, 1, 1]).wald_interval("p", 0.9) == close(expected)


@pytest.mark.parametrize(
    "convert",
    [list, tuple, pd.Series, pd.DataFrame, np.uint16, np.float32, lambda x: pd.array(x, "Int64")],
)
def test_lists_arrays_and_pandas_columns_give_the_same_fit(convert):
    assert cl.mle(cl.gamma, convert(HOURS)).params == cl.mle(cl.gamma, HOURS).params


@each(MODELS)
def test_a_fit_is_frozen_and_unmoved_by_later_changes_to_the_data(model, params, logpdf):
    x = model.sample(9, rng=6, **params).astype(float)
    fit, expected = cl.mle(model, x), cl.mle(model, x.copy())
    x[:] = 1
    assert fit.loglik == expected.loglik
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.params = {}


def test_a_fit_prints_as_a_table_even_on_the_boundary():
    assert repr(cl.mle(cl.poisson, [0, 0])).split()[-3:] == ["rate", "0", "boundary"]
    assert repr(cl.mle(cl.normal, [1, 3], {"mu": 0})).split()[-6:-3] == ["mu", "0", "fixed"]


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (cl.normal, [], "empty"),
        (cl.normal, [1, np.nan], "Position 1 .*NaN"),
        (cl.normal, [1, None, 2], "missing"),
        (cl.normal, pd.array([1, None], "Int64"), "missing"),
        (cl.normal, np.ma.array([1, 2, 9], mask=[0, 0, 1]), "missing"),
        (cl.exponential, [1, np.inf], "infinite"),
        (cl.exponential, [1, np.nan], "NaN"),
        (cl.uniform, np.array([1, np.nan, 2]), "NaN"),
        (cl.uniform, np.array([1, np.inf]), "infinite"),
        (cl.uniform, np.array([1, -0.5]), "negative"),
        (cl.uniform, [1, np.inf], "infinite"),
        (cl.normal, ["a", "b"], "real numbers"),
        (cl.normal, [1j, 2], "real numbers"),
        (cl.normal, [[1, 2], [3, 4]], "one column"),
        (cl.normal, [0.1, 0.1, 0.1], "unbounded"),
        (cl.gamma, [0.1, 0.1, 0.1], "unbounded"),
        (cl.weibull, [0.1, 0.1, 0.1], "unbounded"),
        (cl.exponential, [0, 0], "unbounded"),
        (cl.bernoulli, [0, 2], "support .* 2 is among"),
        (cl.poisson, [1.5], "whole numbers"),
        (cl.poisson, [-1], "non-negative"),
        (cl.exponential, [1, -1], "negative"),
        (cl.uniform, [1, -1], "negative"),
        (cl.gamma, [1, 0], "positive"),
        (cl.weibull, [1, 0], "positive"),
        (stats.norm, [1, 2], "must be a Model"),
    ],
)
def test_data_that_cannot_be_fitted_are_explained(model, data, message):
    with pytest.raises(ValueError, match=message):
        cl.mle(model, data)


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize(
    ("null", "message"),
    [
        ({"sigma": 1}, "Did you mean 'sigma2'"),
        ({}, "empty"),
        (0.5, "dict"),
        ({"sigma2": -1}, "outside its bounds"),
        ({"mu": np.nan}, "finite"),
    ],
)
def test_a_bad_null_is_explained(test, null, message):
    with pytest.raises(ValueError, match=message):
        test(cl.normal, HOURS, null)


def test_what_does_not_exist_on_a_boundary_says_what_to_use():
    with pytest.raises(cl.UndefinedError, match=r"boundary.*lr_test"):
        cl.wald_test(cl.bernoulli, [1, 1, 1], {"p": 0.5})
    with pytest.raises(cl.UndefinedError, match=r"boundary.*lr_test"):
        cl.score_test(cl.bernoulli, [1, 0, 1], {"p": 0})


def test_fits_that_are_not_nested_are_refused():
    simple, full = cl.mle(cl.exponential, HOURS), cl.mle(cl.gamma, HOURS)
    expected = cl.lr_test(cl.gamma, HOURS, {"shape": 1})
    assert cl.nested_lr_test(simple, full).pvalue == close(expected.pvalue)
    assert cl.nested_lr_test(cl.mle(cl.gamma, HOURS, {"shape": 1}), full) == expected
    for fits, message in [
        ((full, simple), "comes first"),
        ((cl.mle(cl.exponential, HOURS[1:]), full), "different data"),
        ((simple, cl.mle(cl.normal, HOURS)), "not nested"),
    ]:
        with pytest.raises(ValueError, match=message):
            cl.nested_lr_test(*fits)
