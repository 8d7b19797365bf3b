import math

import numpy as np
import pytest
from scipy import stats

import courselib as cl


@pytest.mark.parametrize("test", [cl.wald_test, cl.score_test, cl.lr_test])
def test_exact_bernoulli_sizes_are_sums_of_binomial_probabilities(test):
    k = np.arange(31)
    with np.errstate(divide="ignore"):
        statistic = {
            cl.wald_test: (k - 3) ** 2 / (k * (1 - k / 30)),
            cl.score_test: (k - 3) ** 2 / 2.7,
            cl.lr_test: 2 * (stats.binom.logpmf(k, 30, k / 30) - stats.binom.logpmf(k, 30, 0.1)),
        }[test]
    expected = stats.binom.pmf(k, 30, 0.1) @ (statistic > stats.chi2.ppf(0.95, 1))
    null = {"p": 0.1}
    size = cl.rejection_rate(
        lambda x: test(cl.bernoulli, x, null), cl.bernoulli, null, 30, undefined="reject"
    )
    assert (size.estimate, size.se, size.method) == (pytest.approx(expected), 0, "exact")
    assert size.undefined == pytest.approx(0.9**30 if test is cl.wald_test else 0)


def test_two_groups_of_five_give_fishers_test_its_known_size():
    def fisher(x, y):
        return cl.fisher_exact([[x.sum(), 5 - x.sum()], [y.sum(), 5 - y.sum()]])

    size = cl.rejection_rate(fisher, cl.bernoulli, {"p": 0.5}, (5, 5))
    assert size.estimate == pytest.approx(22 / 1024)


def test_a_small_poisson_sample_is_enumerated():
    rate = cl.rejection_rate(lambda x: float(x.sum() < 5), cl.poisson, {"rate": 1.5}, 2)
    assert (rate.method, rate.estimate) == ("exact", pytest.approx(stats.poisson.sf(4, 3)))


def test_the_power_of_the_t_test_is_within_its_monte_carlo_error():
    params = [{"mu": 0, "sigma2": 1}, {"mu": 1, "sigma2": 1}]
    power = cl.rejection_rate(cl.t_test, cl.normal, params, (8, 8), n_sim=4000, rng=1)
    cut = stats.t.ppf(0.975, 14)
    expected = stats.nct.sf(cut, 14, 2) + stats.nct.cdf(-cut, 14, 2)
    assert power.se == pytest.approx(math.sqrt(expected * (1 - expected) / 4000), rel=0.02)
    assert power.estimate == pytest.approx(expected, abs=4 * power.se)


def test_a_test_that_depends_on_the_order_is_not_enumerated_up_to_order():
    def first_is_one(x):
        return 1.0 - x[0]

    rate = cl.rejection_rate(first_is_one, cl.bernoulli, {"p": 0.3}, 10, rng=2)
    assert (rate.method, rate.estimate) == ("monte-carlo", pytest.approx(0.3, abs=4 * rate.se))


def test_exact_coverage_is_the_chance_that_the_matching_test_accepts():
    null = {"p": 0.15}
    size = cl.rejection_rate(lambda x: cl.lr_test(cl.bernoulli, x, null), cl.bernoulli, null, 20)
    covered = cl.coverage(
        lambda x: cl.mle(cl.bernoulli, x).profile_interval("p"), cl.bernoulli, null, 20
    )
    assert (covered.method, covered.estimate) == ("exact", pytest.approx(1 - size.estimate))


def test_the_wald_interval_of_a_normal_mean_undercovers_by_the_known_amount():
    def interval(x):
        return cl.mle(cl.normal, x).wald_interval("mu")

    covered = cl.coverage(interval, cl.normal, {"mu": 3, "sigma2": 2}, 5, target="mu", rng=3)
    expected = 1 - 2 * stats.t.sf(stats.norm.ppf(0.975) * math.sqrt(4 / 5), 4)
    assert covered.estimate == pytest.approx(expected, abs=4 * covered.se)


def test_simulated_statistics_have_their_sampling_distribution():
    means = cl.simulate(np.mean, cl.exponential, {"rate": 2}, 5, rng=4)
    assert stats.kstest(means, stats.gamma(5, scale=0.1).cdf).pvalue > 0.001


def wald(x):
    return cl.wald_test(cl.bernoulli, x, {"p": 0.5})


@pytest.mark.parametrize(
    ("test", "model", "options", "message"),
    [
        (wald, cl.bernoulli, {}, 'undefined="reject" or "accept"'),
        (lambda x: x.sum() > 2, cl.bernoulli, {}, "p-value"),
        (wald, cl.bernoulli, {"alpha": 5}, "between 0 and 1"),
        (wald, cl.Model(cl.bernoulli.logpdf, {"p": (0, 1)}), {}, "sampler="),
        (wald, cl.Model(cl.bernoulli.logpdf, {"p": (0, 1)}), {"method": "exact"}, "monte-carlo"),
        (wald, cl.Model(cl.bernoulli.logpdf, {"p": (0, 1)}, outcomes=[1]), {}, "sum to 0.5"),
    ],
)
def test_a_simulation_that_cannot_run_is_explained(test, model, options, message):
    with pytest.raises(ValueError, match=message):
        cl.rejection_rate(test, model, {"p": 0.5}, 5, **options)
