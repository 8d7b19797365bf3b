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

    rate = cl.rejection_rate(first_is_one, cl.bernoulli, {"p": 0.3}, 20, rng=2)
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


def many_runs(x):
    return float(1 + np.count_nonzero(np.diff(x)) < len(x) - 1)


def test_a_rare_pattern_is_exact_only_where_every_order_was_tried():
    rate = cl.rejection_rate(many_runs, cl.bernoulli, {"p": 0.5}, 10)
    assert (rate.method, rate.estimate) == ("exact", pytest.approx(20 / 1024))
    assert cl.rejection_rate(many_runs, cl.bernoulli, {"p": 0.5}, 14).method == "monte-carlo"
    rate = cl.rejection_rate(many_runs, cl.bernoulli, {"p": 0.5}, 14, method="exact")
    assert rate.estimate == pytest.approx(28 / 2**14)
    with pytest.raises(ValueError, match=r"np\.sort"):
        cl.rejection_rate(many_runs, cl.bernoulli, {"p": 0.5}, 30, method="exact")


@pytest.mark.parametrize(
    "uses_order",
    [
        lambda x: "0101010101010101" not in "".join(map(str, x)),
        lambda x: not (x == np.arange(30) % 2).all(),
        lambda x: x @ np.sin(np.arange(30)) < 9.5,
        lambda x: abs(np.cumsum(2 * x - 1)).max() > 1,
        lambda x: x.sum() != 15 or (x[1:] == x[:-1]).any(),
    ],
)
def test_no_use_of_order_is_too_rare_to_be_noticed(uses_order):
    rate = cl.rejection_rate(lambda x: float(uses_order(x)), cl.bernoulli, {"p": 0.5}, 30, n_sim=50)
    assert rate.method == "monte-carlo"


def test_pairing_two_samples_is_a_use_of_order():
    def all_differ(x, y):
        return float((x == y).any())

    rate = cl.rejection_rate(all_differ, cl.bernoulli, {"p": 0.5}, (5, 5))
    assert (rate.method, rate.estimate) == ("exact", pytest.approx(1 / 32))


@pytest.mark.parametrize(
    "count",
    [
        lambda x: int(x.sum()),
        lambda x: len(x[x > 0]),
        lambda x: np.count_nonzero(x == 1),
        lambda x: sum(np.sort(x).tolist()),
        lambda x: round(
            30
            * cl.mle(cl.Model(cl.bernoulli.logpdf, {"p": (0, 1)}, outcomes=[0, 1]), x).params["p"]
        ),
    ],
)
def test_what_is_known_to_ignore_order_is_exact(count):
    rate = cl.rejection_rate(lambda x: float(count(x) < 20), cl.bernoulli, {"p": 0.5}, 30)
    assert (rate.method, rate.estimate) == ("exact", pytest.approx(stats.binom.sf(19, 30, 0.5)))


def test_a_randomised_test_is_never_exact():
    rng = np.random.default_rng(0)

    def randomised(x):
        return 0.0 if x.sum() == 5 and rng.random() < 0.01 else 1.0

    assert cl.rejection_rate(randomised, cl.bernoulli, {"p": 0.5}, 5).method == "monte-carlo"


def standardised(x):
    x -= x.mean()
    return x.max()


def with_branches(x):
    try:
        return math.log(x[0]) if x.mean() > 1 else -x.var(ddof=1)
    except Exception:
        return 0.0


@pytest.mark.parametrize(
    "statistic",
    [
        np.median,
        stats.skew,
        standardised,
        with_branches,
        lambda x: (x.min(), np.quantile(x, 0.3)),
        lambda x: np.quantile(x, [0.1, 0.9]),
        lambda x: x[x > 0.5].sum() + np.sort(x)[-2] + x @ x,
        lambda x: max(x.mean(), 1) + round(x.std(), 1) + np.diff(x).max(),
        lambda x: cl.t_test(x, null=1).interval(),
        lambda x: cl.t_test(x[:3], x[3:], equal_var=False).pvalue,
        lambda x: cl.t_test(x[:4], x[4:], paired=True).pvalue,
        lambda x: cl.mle(cl.normal, x).wald_interval("sigma2"),
        lambda x: cl.wald_test(cl.normal, x, {"mu": 1, "sigma2": 2}).pvalue,
        lambda x: cl.score_test(cl.normal, x, {"mu": 1}).z,
        lambda x: cl.score_test(cl.normal, x, {"sigma2": 1}).z,
        lambda x: cl.lr_test(cl.exponential, abs(x), {"rate": 1}).z,
        lambda x: cl.lr_test(cl.uniform, abs(x), {"theta": 2}).pvalue,
        lambda x: cl.lr_test(cl.poisson, np.floor(abs(x)), {"rate": 1}).pvalue,
        lambda x: cl.lr_test(cl.gamma, abs(x), {"shape": 1}).pvalue,
        lambda x: cl.wilson_interval((x > 1).sum(), len(x)),
    ],
)
def test_all_samples_at_once_give_what_a_loop_gives(statistic):
    samples = np.random.default_rng(5).normal(1, 1, (200, 8))
    expected = np.array([statistic(x) for x in samples])
    found = cl.simulate(statistic, cl.normal, {"mu": 1, "sigma2": 1}, 8, n_sim=200, rng=5)
    assert found == pytest.approx(expected, rel=1e-9, abs=1e-12)


def test_a_statistic_that_keeps_records_or_draws_is_called_once_for_each_sample():
    seen, rng = [], np.random.default_rng(1)
    cl.simulate(lambda x: seen.append(x.mean()) or 0, cl.exponential, {"rate": 1}, 4, n_sim=30)
    assert np.shape(seen) == (30,)
    noise = cl.simulate(lambda x: rng.random(), cl.exponential, {"rate": 1}, 4, n_sim=30)
    assert noise == pytest.approx(np.random.default_rng(1).random(30))


def test_a_sampler_of_a_series_is_called_once_for_each_sample():
    walk = cl.Model(
        cl.normal.logpdf, {"s": (0, None)}, sampler=lambda rng, n, s: rng.normal(0, s, n).cumsum()
    )
    ends = cl.simulate(lambda x: x[-1], walk, {"s": 1}, 9, rng=1)
    assert ends.std() == pytest.approx(3, rel=0.05)


def test_an_exact_permutation_test_has_an_exact_size():
    size = cl.rejection_rate(cl.permutation_test, cl.bernoulli, {"p": 0.5}, (7, 7))
    fisher = cl.rejection_rate(
        lambda x, y: cl.fisher_exact([[x.sum(), 7 - x.sum()], [y.sum(), 7 - y.sum()]]),
        cl.bernoulli,
        {"p": 0.5},
        (7, 7),
    )
    assert (size.method, size.estimate) == ("exact", pytest.approx(fisher.estimate))


def test_an_object_that_holds_a_generator_is_never_exact():
    class Randomised:
        def __init__(self):
            self.coin = np.random.default_rng(0)

        def __call__(self, x):
            return 0.0 if x.sum() == 3 and self.coin.uniform() < 0.01 else 1.0

    assert cl.rejection_rate(Randomised(), cl.bernoulli, {"p": 0.5}, 5).method == "monte-carlo"
