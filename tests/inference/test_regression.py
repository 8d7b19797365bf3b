"""The regressions against statsmodels, and against 50 digits where floats cannot follow."""

import math

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import courselib as cl

FAMILIES = ["linear", "logistic", "poisson"]
NAMES = ["const", "a", "b"]


def close(expected, rel=1e-9):
    return pytest.approx(expected, rel=rel, abs=0)


def regression(family, X, names=NAMES):
    return getattr(cl, f"{family}_regression")(X, names)


def generate(family, seed, n=60):
    """Predictors and responses in 64ths, so that shifting them by 1e9 is exact."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.ones(n), np.round(rng.normal(size=(n, 2)) * 64) / 64])
    eta = X @ [0.4, 0.7, -0.3]
    return X, {
        "linear": np.round(rng.normal(eta) * 64) / 64,
        "logistic": rng.binomial(1, special.expit(eta)),
        "poisson": rng.poisson(np.exp(eta)),
    }[family]


def in_50_digits(family, X, y):
    """Coefficients and standard errors by Newton's method on the raw design."""
    with mp.workdps(90):
        X, y, beta = mp.matrix(X.tolist()), mp.matrix(y.tolist()), mp.zeros(X.shape[1], 1)
        for _ in range(2 if family == "linear" else 12):
            eta = X * beta
            if family == "linear":
                mean = eta
                weights = [1] * len(y)
            else:
                mean = eta.apply(mp.exp if family == "poisson" else mp.sigmoid)
                weights = [m if family == "poisson" else m * (1 - m) for m in mean]
            weighted = mp.matrix([[v * w for v in X[i, :]] for i, w in enumerate(weights)])
            cov = (X.T * weighted) ** -1
            beta += cov * (X.T * (y - mean))
        scale = mp.norm(y - mean) ** 2 / len(y) if family == "linear" else 1
        return list(map(float, beta)), [float(mp.sqrt(cov[j, j] * scale)) for j in range(len(beta))]


def summary(model, y):
    fit, tests = cl.mle(model, y), (cl.wald_test, cl.score_test, cl.lr_test)
    results = [test(model, y, null) for test in tests for null in ({"a": 0}, {"a": 0, "b": 0})]
    return [fit.params["b"], fit.se["b"], *fit.profile_interval("b")] + [r.pvalue for r in results]


@pytest.mark.parametrize(("family", "theirs"), [("logistic", sm.Logit), ("poisson", sm.Poisson)])
def test_a_fit_and_a_nonzero_null_match_statsmodels(family, theirs):
    X, y = generate(family, 1)
    model, expected = regression(family, X), theirs(y, X).fit(disp=0, tol=1e-13)
    null = theirs(y, X[:, :2], offset=0.5 * X[:, 2]).fit(disp=0, tol=1e-13)
    fit = cl.mle(model, y)
    assert fit.cov == close(expected.cov_params())
    assert fit.loglik == close(expected.llf)
    assert cl.lr_test(model, y, {"b": 0.5}).statistic == close(2 * (expected.llf - null.llf))
    assert cl.fisher_information(model, fit.params, len(y)) == close(fit.information)


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=12)
@given(
    seed=st.integers(0, 1000),
    shift=st.sampled_from([0, 2000, 1e9, -1e12]),
    unit=st.sampled_from([2.0**-27, 1, 2.0**30]),
)
def test_nothing_depends_on_a_predictors_units_or_origin(family, seed, shift, unit):
    X, y = generate(family, seed)
    moved = (X + np.array([0, shift, shift])) * [1, unit, 1]
    assert summary(regression(family, moved), y) == close(summary(regression(family, X), y), 1e-7)


def test_nothing_depends_on_the_origin_of_a_linear_response():
    X, y = generate("linear", 2)
    model = regression("linear", X)
    assert summary(model, y + 1e9) == close(summary(model, y))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("design", ["quartic in the year", "nearly collinear", "no intercept"])
def test_ill_conditioned_designs_match_exact_arithmetic(family, design):
    X, y = generate(family, 3, n=30)
    X = {
        "quartic in the year": np.vander(np.arange(1980.0, 2010), 5),
        "nearly collinear": np.column_stack([X[:, :2], X[:, 1] + 1e-10 * X[:, 2]]),
        "no intercept": np.column_stack([X[:, 1] > 0, X[:, 1] <= 0, X[:, 2] + 1e9]),
    }[design]
    fit, (coefficients, errors) = cl.mle(regression(family, X, None), y), in_50_digits(family, X, y)
    assert list(fit.params.values())[: len(errors)] == close(coefficients, 1e-7)
    assert list(fit.se.values())[: len(errors)] == close(errors, 1e-7)


@pytest.mark.parametrize("family", FAMILIES)
def test_closed_forms_match_the_numerical_route(family):
    X, y = generate(family, 4)
    model = regression(family, X)
    plain, at = cl.Model(model.logpdf, model.bounds), dict.fromkeys(model.names, 0.3)
    assert cl.mle(plain, y).params == close(cl.mle(model, y).params, 1e-6)
    assert cl.score(plain, y, at) == close(cl.score(model, y, at), 1e-6)
    expected = cl.observed_information(model, y, at)
    assert cl.observed_information(plain, y, at) == close(expected, 1e-6)


def test_the_linear_profile_interval_has_its_closed_form():
    X, y = generate("linear", 5)
    fit = cl.mle(regression("linear", X), y)
    margin = fit.se["a"] * math.sqrt(60 * math.expm1(stats.chi2.ppf(0.95, 1) / 60))
    assert fit.profile_interval("a") == close((fit.params["a"] - margin, fit.params["a"] + margin))


@pytest.mark.parametrize("shift", [0, 1e9])
@pytest.mark.parametrize(
    ("family", "y"), [("logistic", [0, 0, 0, 0, 1, 0, 1, 1]), ("poisson", [0, 0, 0, 0, 3, 1, 0, 4])]
)
def test_quasi_separation_has_no_mle_but_has_the_lr_test_of_its_table(family, y, shift):
    model = regression(family, [[1, shift]] * 4 + [[1, shift + 1]] * 4, ["const", "g"])
    with pytest.raises(cl.UndefinedError, match="separation"):
        cl.mle(model, y)
    simple = cl.bernoulli if family == "logistic" else cl.poisson
    drop = cl.mle(simple, y[4:]).loglik - cl.mle(simple, y).loglik
    assert cl.lr_test(model, y, {"g": 0}).z == close(math.sqrt(2 * drop))
    assert cl.score_test(model, y, {"g": 0}).z > 0


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 6), st.booleans()), min_size=4, max_size=12))
def test_separation_is_reported_exactly_when_the_classes_do_not_overlap(rows):
    x, y = np.array([*rows, (2, 0), (3, 1)]).T
    model = regression("logistic", np.column_stack([x**0, x / 8 + 1e6]), None)
    if x[y == 0].max() <= x[y == 1].min():
        with pytest.raises(cl.UndefinedError, match="separation"):
            cl.mle(model, y)
    else:
        expected = sm.Logit(y, sm.add_constant(x / 8)).fit(disp=0, tol=1e-12)
        assert cl.mle(model, y).loglik == close(expected.llf)


@pytest.mark.parametrize("slope", [-30, 5, 200])
@pytest.mark.parametrize("family", ["logistic", "poisson"])
def test_the_intercept_is_refitted_under_an_absurd_null(family, slope):
    X, y = generate(family, 6)
    model = regression(family, X[:, :2], ["const", "a"])
    fit = cl.mle(model, y, fixed={"a": slope})
    eta = fit.params["const"] + slope * X[:, 1]
    mean = special.expit(eta) if family == "logistic" else np.exp(eta)
    assert mean.sum() == close(y.sum(), 1e-7)


def test_a_data_frame_names_the_coefficients():
    X, y = generate("linear", 7)
    model = cl.linear_regression(pd.DataFrame(X, columns=["const", "y", "n"]))
    assert list(cl.mle(model, pd.Series(y)).params) == ["const", "y", "n", "sigma2"]


def test_nested_fits_give_the_test_of_the_dropped_columns():
    X, y = generate("poisson", 8)
    small, large = regression("poisson", X[:, 0], ["const"]), regression("poisson", X)
    nested = cl.nested_lr_test(cl.mle(small, y), cl.mle(large, y))
    direct = cl.lr_test(large, y, {"a": 0, "b": 0})
    assert (nested.df, nested.pvalue) == close((2, direct.pvalue))


@pytest.mark.parametrize("family", FAMILIES)
def test_samples_follow_the_model(family):
    model = regression(family, generate(family, 9, n=3000)[0])
    truth = dict.fromkeys(model.names, 0.5)
    assert cl.wald_test(model, model.sample(3000, rng=1, **truth), truth).pvalue > 0.001


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1, 0, 1], [1, 1, 0], [1, 1, 0], [1, 0, 1]], [1, 2, 3, 5], "collinear"),
        ([[1, 0.1, 0.3], [1, 0.2, 0.6], [1, 0.7, 2.1], [1, 0.3, 0.9]], [1, 2, 3, 5], r"\(x1, x2\)"),
        ([[1, 0], [1, 0], [1, 0]], [1, 2, 4], r"collinear \(x1\)"),
        ([[1, 0], [1, 1], [1, 2]], [1, 2], "3 rows"),
        ([[1, 0], [1, np.nan], [1, 2]], [1, 2, 4], "NaN"),
        ([[1, 0], [1, 1], [1, 2]], [0.1, 0.2, 0.3], "fits y perfectly"),
        ([[1, 0, 3]], [1], "too few"),
    ],
)
def test_a_design_that_cannot_be_fitted_is_explained(X, y, message):
    with pytest.raises(ValueError, match=message):
        cl.mle(cl.linear_regression(X), y)


def test_the_dummy_variable_trap_is_caught_in_a_large_design():
    groups = np.random.default_rng(0).integers(4, size=50_000)
    with pytest.raises(ValueError, match="collinear"):
        cl.linear_regression(np.column_stack([groups * 0 + 1, np.eye(4)[groups]]))
