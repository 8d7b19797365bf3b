"""A null that is an equation gives what the same null gives as the value of a new parameter."""

import numpy as np
import pytest
import statsmodels.api as sm

import courselib as cl

TESTS = (cl.wald_test, cl.score_test, cl.lr_test)
POSITIVE, REAL = (0, None), (None, None)
HOURS = cl.datasets.aircondit().hours
RNG = np.random.default_rng(0)
X = np.column_stack([np.ones(60), RNG.normal(size=(60, 3))])
NAMES = ["b0", "b1", "b2", "b3"]


def same(one, other):
    return (one.statistic, one.df, one.z or 0) == pytest.approx(
        (other.statistic, other.df, other.z or 0), rel=1e-5
    )


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize(
    "regression", [cl.linear_regression, cl.logistic_regression, cl.poisson_regression]
)
def test_equal_coefficients_are_a_difference_of_zero(test, regression):
    model = regression(X, NAMES)
    y = model.sample(60, 1, **dict.fromkeys(model.names, 0.4))
    recoded = regression(np.column_stack([X[:, :2], X[:, 1] + X[:, 2], X[:, 3]]), NAMES)
    for each in (model, cl.Model(model.logpdf, model.bounds, fisher=model.fisher)):
        for null in ("b1 = b2", lambda b1, b2: b1 - b2):
            assert same(test(each, y, null), test(recoded, y, {"b1": 0}))
        for null in ("b1 = b2, b3 = 1", ["b1 == b2", lambda b3: b3 - 1]):
            assert same(test(each, y, null), test(recoded, y, {"b1": 0, "b3": 1}))
    if test is not cl.wald_test:
        assert test(model, y, "exp(b1) / exp(b2) = 1").statistic == pytest.approx(
            test(model, y, "b1 = b2").statistic, rel=1e-5
        )


def test_the_f_test_of_equations_matches_statsmodels():
    y = X @ [1, 0.5, 0.2, 0] + RNG.normal(size=60)
    expected = sm.OLS(y, X).fit().f_test("x1 = x2, x2 = x3 + 0.1")
    found = cl.f_test(cl.linear_regression(X, NAMES), y, "b1 = b2 = b3 + 0.1")
    assert (found.df, found.pvalue) == (2, pytest.approx(expected.pvalue))


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("mean", [5, 60, 200, 1e5])
def test_a_function_of_the_parameters_is_a_new_parameter(test, mean):
    by_mean = cl.Model(
        lambda x, k, mean: cl.gamma.logpdf(x, k, k / mean), {"k": POSITIVE, "mean": POSITIVE}
    )
    expected = test(by_mean, HOURS, {"mean": mean})
    assert same(test(cl.gamma, HOURS, lambda shape, rate: shape / rate - mean), expected)


def test_the_best_of_several_branches_is_found():
    model = cl.Model(
        lambda x, a, b: -((x[0] - a) ** 2 + (x[1] - b) ** 2) / 2, {"a": REAL, "b": REAL}
    )
    data = (np.full(4, 0.3), np.full(4, -0.4))
    for null, distance in [("a * b = 0", 0.3), ("a**2 + b**2 = 4", 1.5), ("b**2 = 1", 0.6)]:
        assert cl.lr_test(model, data, null).statistic == pytest.approx(4 * distance**2)


@pytest.mark.parametrize("test", TESTS)
def test_an_equation_in_one_parameter_is_its_value(test):
    assert test(cl.gamma, HOURS, "2 * shape = 2") == test(cl.gamma, HOURS, {"shape": 1})
    assert test(cl.exponential, HOURS, "1 / rate = 50").df == 1
    assert cl.lr_test(cl.exponential, HOURS, "1 / rate = 50").pvalue == pytest.approx(
        cl.lr_test(cl.exponential, HOURS, {"rate": 0.02}).pvalue
    )


@pytest.mark.parametrize("test", [cl.score_test, cl.lr_test])
@pytest.mark.parametrize(
    ("null", "message"),
    [
        ("shape > 1", "must be equations"),
        ("shape.real = 1", "must be equations"),
        ("shap = 1", "Did you mean 'shape'"),
        ("shape = rate, rate = shape", "not independent"),
        ("shape = rate, shape / rate = 1", "not independent"),
        (lambda shape, rate: shape == rate, "not a == b"),
        ("shape * rate = -1", "obey the null"),
        ("(shape - 100 * rate)**2 = 0", "crosses zero"),
    ],
)
def test_a_null_that_cannot_be_tested_is_explained(test, null, message):
    with pytest.raises(ValueError, match=message):
        test(cl.gamma, HOURS, null)


def test_a_null_under_which_the_data_are_impossible_is_rejected():
    assert cl.lr_test(cl.uniform, [1, 2, 3], "theta ** 2 = 4").statistic == np.inf


@pytest.mark.parametrize("null", ["2(mu + sigma2) = 1", "mu(2) = 1", "mu = 'a'"])
def test_an_equation_that_is_python_but_not_arithmetic_is_explained(null):
    with pytest.raises(ValueError, match="must be equations"):
        cl.lr_test(cl.normal, [1, 2, 4], null)
