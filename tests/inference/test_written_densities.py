"""Log-densities as people write them: with branches, penalties, and constants left out."""

import itertools

import numpy as np
import pytest
from scipy import stats

import courselib as cl

REAL, POSITIVE = (None, None), (0, None)
EXCESSES = stats.genpareto.rvs(-0.2, size=40, random_state=1)


def pareto(x, scale, shape):
    return -np.log(scale) - (1 + 1 / shape) * np.log1p(shape * x / scale)


def with_branch(x, scale, shape):
    if np.any(np.abs(shape) < 1e-6):
        return -np.log(scale) - x / scale
    return pareto(x, scale, shape)


def with_penalty(x, scale, shape):
    z = 1 + shape * x / scale
    return np.full_like(z, -1e10) if np.min(z) <= 0 else pareto(x, scale, shape)


def test_one_value_of_a_parameter_does_not_choose_the_formula_for_others():
    model = cl.Model(with_branch, {"scale": POSITIVE, "shape": (-0.9, None)})
    shapes = np.linspace(-0.2, 0.2, 2001)
    expected = stats.genpareto.logpdf(EXCESSES, shapes[:, None]).sum(axis=1)
    assert model.loglik(EXCESSES, scale=1, shape=shapes) == pytest.approx(expected)
    score = 40 * (np.mean(EXCESSES**2) / EXCESSES.mean() ** 2 / 2 - 1) ** 2
    assert cl.score_test(model, EXCESSES, {"shape": 0}).statistic == pytest.approx(score)


def test_a_penalty_means_impossible():
    fit = cl.mle(cl.Model(with_penalty, {"scale": POSITIVE, "shape": (-0.9, None)}), EXCESSES)
    for end in fit.profile_interval("shape"):
        held = stats.genpareto.fit(EXCESSES, end, floc=0, f0=end, scale=3)
        deviance = 2 * (fit.loglik - stats.genpareto.logpdf(EXCESSES, *held).sum())
        assert deviance == pytest.approx(stats.chi2.ppf(0.95, 1), abs=1e-3)


def test_a_score_test_without_the_factorial_uses_the_observed_information():
    model = cl.Model(lambda x, rate: x * np.log(rate) - rate, {"rate": POSITIVE})
    counts = np.random.default_rng(5).poisson(3, 20)
    result = cl.score_test(model, counts, {"rate": 2})
    assert result.statistic == pytest.approx((counts.sum() - 40) ** 2 / counts.sum())


@pytest.mark.parametrize("seed", range(4))
def test_a_model_is_nested_where_the_formula_divides_by_zero(seed):
    def box_cox(x, power, mu, sd):
        return stats.norm.logpdf((x**power - 1) / power, mu, sd) + (power - 1) * np.log(x)

    def lognormal(x, mu, sd):
        return stats.lognorm.logpdf(x, sd, scale=np.exp(mu))

    x, bounds = np.random.default_rng(seed).gamma(2, 3, 40), {"mu": REAL, "sd": POSITIVE}
    null = cl.mle(cl.Model(lognormal, bounds), x)
    full = cl.mle(cl.Model(box_cox, {"power": REAL, **bounds}), x)
    expected = 2 * (stats.boxcox_llf(stats.boxcox(x)[1], x) - stats.boxcox_llf(0, x))
    assert cl.nested_lr_test(null, full).statistic == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "agrees", [lambda x: x == np.r_[0, x[:-1]], lambda x: x == np.arange(6) % 2]
)
def test_an_exact_rate_keeps_the_order_that_a_model_reads(agrees):
    model = cl.Model(
        lambda x, p: np.log(np.where(agrees(x), p, 1 - p)), {"p": (0, 1)}, outcomes=[0, 1]
    )
    samples = np.array(list(itertools.product([0, 1], repeat=6)))
    # The test rejects only if all six agree, or none.
    expected = sum(
        0.3 ** x.sum() * 0.7 ** (6 - x.sum()) for x in samples if np.ptp(1 * agrees(x)) == 0
    )
    rate = cl.rejection_rate(
        lambda x: cl.lr_test(model, x, {"p": 0.5}), cl.bernoulli, {"p": 0.3}, n=6
    )
    assert rate.estimate == pytest.approx(expected)


def test_a_column_may_be_called_size():
    model = cl.Model(lambda x, b: stats.norm.logpdf(x.y, b * x.size), {"b": REAL})
    assert cl.mle(model, {"y": [2, 4, 6], "size": [1, 2, 3]}).params["b"] == pytest.approx(2)


def test_a_square_of_tuples_is_refused():
    model = cl.Model(lambda x, b: stats.norm.logpdf(x[:, 0], b), {"b": REAL})
    with pytest.raises(ValueError, match="rows or columns"):
        cl.mle(model, ((1, 2), (3, 4)))


@pytest.mark.parametrize(
    ("logpdf", "advice"),
    [
        (lambda x, p: np.log(np.array([p, 1 - p])[x]), "astype"),
        (lambda x, p: -(np.subtract(x, p, out=x) ** 2), "must not change the data"),
    ],
)
def test_a_misuse_of_the_data_is_explained(logpdf, advice):
    with pytest.raises(ValueError, match=advice):
        cl.mle(cl.Model(logpdf, {"p": (0, 1)}), [0, 1, 1])
