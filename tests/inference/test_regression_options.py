"""Offsets, grouped trials, information criteria and sandwich errors, against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm

import courselib as cl

RNG = np.random.default_rng(0)
X = np.column_stack([np.ones(40), RNG.normal(size=(40, 2))])
OFFSET, TRIALS = RNG.normal(size=40), RNG.integers(1, 30, 40)
SUCCESSES, COUNTS = RNG.binomial(TRIALS, RNG.beta(2, 3, 40)), RNG.negative_binomial(2, 0.3, 40)


def values(by_name):
    return list(by_name.values())


@pytest.mark.parametrize(
    ("model", "y", "theirs"),
    [
        (
            cl.logistic_regression(X, trials=TRIALS, offset=OFFSET),
            SUCCESSES,
            sm.GLM(np.c_[SUCCESSES, TRIALS - SUCCESSES], X, sm.families.Binomial(), offset=OFFSET),
        ),
        (
            cl.logistic_regression(X, offset=OFFSET),
            COUNTS > 3,
            sm.Logit(COUNTS > 3, X, offset=OFFSET),
        ),
        (cl.poisson_regression(X, offset=OFFSET), COUNTS, sm.Poisson(COUNTS, X, offset=OFFSET)),
    ],
)
def test_a_regression_with_an_offset_matches_statsmodels(model, y, theirs):
    fit, expected = cl.mle(model, y), theirs.fit(disp=0, tol=1e-12)
    assert values(fit.params) == pytest.approx(expected.params)
    assert values(fit.se) == pytest.approx(expected.bse)
    bic = expected.bic_llf if hasattr(expected, "bic_llf") else expected.bic
    assert (fit.loglik, fit.aic, fit.bic) == pytest.approx((expected.llf, expected.aic, bic))
    robust = theirs.fit(disp=0, tol=1e-12, cov_type="HC0")
    for each in (model, cl.Model(model.logpdf, model.bounds)):
        assert cl.mle(each, y, covariance="sandwich").cov == pytest.approx(
            robust.cov_params(), rel=1e-5
        )
    wald = cl.wald_test(model, y, {"x1": 0}, covariance="sandwich")
    assert wald.pvalue == pytest.approx(robust.pvalues[1])


def test_a_linear_sandwich_is_whites():
    fit = cl.mle(cl.linear_regression(X, offset=OFFSET), COUNTS, covariance="sandwich")
    expected = sm.OLS(COUNTS - OFFSET, X).fit(cov_type="HC0")
    assert values(fit.params)[:3] == pytest.approx(expected.params)
    assert values(fit.se) == pytest.approx([*expected.bse, (expected.resid**2).std() / 40**0.5])


def test_the_sandwich_error_of_a_poisson_rate_is_that_of_a_mean():
    fit = cl.mle(cl.poisson, COUNTS, covariance="sandwich")
    assert fit.se["rate"] == pytest.approx(COUNTS.std() / 40**0.5)


def test_fixed_parameters_cost_nothing_in_aic():
    held = cl.mle(cl.gamma, TRIALS, fixed={"shape": 1})
    assert held.aic == pytest.approx(cl.mle(cl.exponential, TRIALS).aic)


def test_grouped_and_single_trials_give_the_same_tests_even_under_separation():
    dose, trials, dead = np.arange(4.0), np.array([3, 4, 5, 2]), np.array([0, 2, 5, 2])
    design = np.column_stack([dose**0, dose])
    single = np.concatenate([np.arange(m) < k for m, k in zip(trials, dead, strict=True)])
    grouped = cl.logistic_regression(design, trials=trials)
    for test in (cl.lr_test, cl.score_test):
        expected = test(cl.logistic_regression(design.repeat(trials, 0)), single, {"x1": 0})
        assert test(grouped, dead, {"x1": 0}).statistic == pytest.approx(expected.statistic)
    with pytest.raises(ValueError, match="more than their row's trials"):
        cl.mle(grouped, trials + 1)


def test_the_sandwich_is_of_the_data_as_they_were_fitted():
    x = np.random.default_rng(0).normal(5, 1, 20)
    fit = cl.mle(cl.normal, x, covariance="sandwich")
    x -= 5
    assert fit.se["mu"] == pytest.approx(x.std() / 20**0.5)


def test_a_sandwich_with_no_variance_gives_no_p_value():
    model = cl.linear_regression(np.c_[np.ones(6), np.eye(6)[:, 4:]], ["const", "a", "b"])
    y = [1, 2, 3, 5, 7, 9]
    for null in ({"a": 0, "b": 0}, "a = b"):
        with pytest.raises(cl.UndefinedError, match="variance of zero"):
            cl.wald_test(model, y, null, covariance="sandwich")
    one = cl.wald_test(model, y, {"a": 0}, covariance="sandwich")
    assert one.statistic == pytest.approx((7 - 2.75) ** 2 / (np.var(y[:4]) / 4))
