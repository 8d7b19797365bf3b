"""The fast tests against the plain ones, and both against counting in whole numbers."""

import math
import tracemalloc
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import stats

import courselib as cl

group = st.lists(st.integers(-9, 9), min_size=1, max_size=5).map(np.array)
alternatives = st.sampled_from(["two-sided", "less", "greater"])
disguises = st.sampled_from(
    [
        lambda k: k / 10,
        lambda k: k * 0.1,
        lambda k: k / 3,
        lambda k: k * 0.01 * 1e-8,
        lambda k: k / 100 + 1e9,
        lambda k: k / 7 - 1e9,
        lambda k: k * 1e30,
    ]
)
PLANTS = cl.datasets.plant_growth().weight
CONTROL, TREATED = PLANTS[:10], PLANTS[20:]


def count(null, observed, alternative):
    null = np.array(null)
    return np.sum(
        {
            "two-sided": abs(null) >= abs(observed),
            "less": null <= observed,
            "greater": null >= observed,
        }[alternative]
    )


def count_splits(x, y, statistic, alternative):
    pool = np.concatenate([x, y])
    choices = combinations(range(len(pool)), len(x))
    null = [statistic(pool[list(c)], np.delete(pool, c)) for c in choices]
    return count(null, statistic(x, y), alternative)


def whole_mean_difference(x, y):
    return len(y) * x.sum() - len(x) * y.sum()


def median_difference(x, y, axis=-1):
    return np.median(x, axis) - np.median(y, axis)


@example(np.array([1, 2]), np.array([1, 2, 2, 1]), lambda k: k / 10, "two-sided")
@example(np.array([1, 2, 4]), np.array([1, 2, 4]), lambda k: (10_000 + k) / 10, "greater")
@given(group, group, disguises, alternatives)
def test_ties_between_decimals_are_kept_in_any_units(x, y, disguise, alternative):
    expected = count_splits(x, y, whole_mean_difference, alternative)
    for statistic in (None, lambda x, y: x.mean() - y.mean()):
        result = cl.permutation_test(disguise(x), disguise(y), statistic, alternative)
        assert (result.n_extreme, result.n_total) == (expected, math.comb(len(x) + len(y), len(x)))


@settings(max_examples=50)
@given(group, group, disguises, alternatives)
def test_ties_are_kept_for_a_vectorised_statistic(x, y, disguise, alternative):
    result = cl.permutation_test(disguise(x), disguise(y), median_difference, alternative)
    assert result.n_extreme == count_splits(x, y, median_difference, alternative)


@settings(max_examples=50)
@given(group, group, disguises)
def test_the_fast_exact_test_equals_the_plain_one(x, y, disguise):
    x, y = disguise(x), disguise(y)
    assert cl.permutation_test(x, y).pvalue == cl.plain_exact_test(x, y)


@given(group, disguises, alternatives)
def test_sign_flips_match_counting_in_whole_numbers(d, disguise, alternative):
    null = [d @ signs for signs in product([1, -1], repeat=len(d))]
    base = np.arange(len(d))
    for statistic in (None, np.mean):
        result = cl.sign_flip_test(disguise(base + d), disguise(base), statistic, alternative)
        assert result.n_extreme == count(null, d.sum(), alternative)
    assert cl.sign_flip_test(d / 10).pvalue == cl.plain_sign_flip_test(d / 10)


def test_paired_differences_inherit_the_rounding_of_large_values():
    x, y = np.array([3, 9, 1, 12, 6, 7, 4]), np.array([1, 4, 3, 9, 7, 2, 3])
    expected = cl.sign_flip_test(x, y).n_extreme
    assert cl.sign_flip_test(x / 7 + 1e9, y / 7 + 1e9, np.mean).n_extreme == expected


def test_a_broken_tie_between_ranks_is_not_taken_for_rounding():
    def signed_ranks(d, axis):
        return (np.sign(d) * stats.rankdata(np.abs(d), axis=axis)).sum(axis)

    d = np.append(np.arange(1, 121) * (-1) ** np.arange(120), [-1, 2, -3]) / 10
    result = cl.sign_flip_test(d, statistic=signed_ranks, rng=1)
    assert result.n_extreme == np.sum(np.abs(result.null_distribution) >= result.statistic)


def test_darwins_maize_gives_fishers_count():
    result = cl.sign_flip_test(cl.datasets.darwin_maize().difference)
    assert (result.n_extreme, result.n_total) == (1726, 32768)


def test_twenty_against_twenty_ranks_give_the_exact_rank_sum_test():
    ranks = np.random.default_rng(1).permutation(40)
    result = cl.permutation_test(ranks[:20], ranks[20:])
    expected = stats.mannwhitneyu(ranks[:20], ranks[20:], method="exact").pvalue
    assert (result.method, result.pvalue) == ("exact", pytest.approx(expected, rel=1e-12))


def test_a_small_group_against_a_large_one_is_still_exact():
    result = cl.permutation_test(np.arange(1000), [2000, 3000], alternative="less")
    assert (result.n_extreme, result.n_total) == (1, math.comb(1002, 2))


def test_single_precision_decimals_tie_like_double():
    assert cl.permutation_test(np.float32(CONTROL), np.float32(TREATED)).n_extreme == 8930


def test_a_threshold_in_the_statistic_is_not_taken_for_rounding():
    def share_above(x, y):
        return np.mean(x > 5) - np.mean(y > 5)

    x, y = np.array([5, 5, 4, 3]), np.array([6, 7, 5, 8])
    expected = count_splits(x, y, share_above, "two-sided")
    assert cl.permutation_test(x, y, share_above).n_extreme == expected


@pytest.mark.parametrize("statistic", [None, lambda x, y, axis: x.mean(axis) - y.mean(axis)])
@pytest.mark.parametrize("sizes", [(3, 5), (5, 3)])
def test_random_splits_are_uniform_over_all_splits(statistic, sizes):
    x, y = np.split(2.0 ** np.arange(8), sizes[:1])
    result = cl.permutation_test(x, y, statistic, method="monte-carlo", n_resamples=20_000, rng=1)
    values, counts = np.unique(result.null_distribution.round(8), return_counts=True)
    assert values == pytest.approx(np.sort(cl.permutation_distribution(x, y)))
    assert stats.chisquare(counts).pvalue > 0.001


def test_monte_carlo_versions_estimate_the_exact_p_value():
    exact, paired = 8930 / 184756, cl.sign_flip_test(CONTROL, TREATED).pvalue
    options = {"n_resamples": 9999, "rng": 2}
    assert cl.plain_monte_carlo_test(CONTROL, TREATED, **options) == pytest.approx(exact, abs=0.008)
    options["method"] = "monte-carlo"
    fast = cl.permutation_test(CONTROL, TREATED, **options)
    assert fast.pvalue == pytest.approx(exact, abs=0.008)
    assert fast == cl.permutation_test(CONTROL, TREATED, **options)
    for statistic in (None, np.mean):
        flips = cl.sign_flip_test(CONTROL, TREATED, statistic, **options)
        assert flips.pvalue == pytest.approx(paired, abs=0.012)


@pytest.mark.parametrize("statistic", [None, median_difference])
def test_a_monte_carlo_p_value_is_never_zero_and_is_one_when_all_tie(statistic):
    x = np.arange(50)
    assert cl.permutation_test(x, x + 100, statistic, n_resamples=99, rng=3).pvalue == 0.01
    assert cl.permutation_test([0.1] * 50, [0.1] * 40, statistic, n_resamples=99).pvalue == 1


@pytest.mark.parametrize("statistic", [None, lambda x, y, axis: x.sum(axis)])
def test_memory_grows_only_by_the_statistics_kept(statistic):
    def peak(n_resamples):
        tracemalloc.start()
        cl.permutation_test(np.arange(50), np.arange(50), statistic, n_resamples=n_resamples)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(120_000) - peak(20_000) < 100_000 * 8 * 3


def test_the_callers_data_are_left_alone_even_by_a_statistic_that_sorts():
    def smallest(x, y):
        x.sort()
        return x[0]

    x, y = np.array([3.0, 1.0, 2.0]), np.array([9.0, 0.0])
    assert cl.permutation_test(x, y, smallest, "greater").n_extreme == 4
    assert x.tolist() == [3, 1, 2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cl.permutation_test(range(25), range(25), method="exact"), "monte-carlo"),
        (lambda: cl.permutation_test(range(15), range(15), max, method="exact"), "monte-carlo"),
        (lambda: cl.sign_flip_test(range(60), method="exact"), "monte-carlo"),
        (lambda: cl.permutation_test([], [1]), "empty"),
        (lambda: cl.permutation_test([np.nan], [1]), "NaN"),
        (lambda: cl.permutation_test([1], [2], n_resamples=0), "at least 1"),
        (lambda: cl.permutation_test([1], [2], n_resamples=10**12), "at most"),
        (lambda: cl.permutation_test([1], [2], method="fast"), "method"),
        (lambda: cl.permutation_test([1], [2], "mean"), "function"),
        (lambda: cl.permutation_test([1], [2], lambda x, y: np.nan), "NaN"),
        (lambda: cl.permutation_test([1, 2], [2, 3], lambda x, y: x - y), "one number"),
        (lambda: cl.sign_flip_test([1, 2], [1]), "same length"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_reason(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def mann_whitney(x, y):
    return np.sum(x[:, None] > y)


@pytest.mark.parametrize(
    "statistic", [mann_whitney, lambda x, y: np.sum(x), lambda x, y: np.mean(x) / np.mean(y)]
)
def test_two_sided_needs_no_statistic_that_is_centred_on_zero(statistic):
    x, y = np.arange(1.0, 7), np.arange(7.0, 13)
    assert cl.permutation_test(x, y, statistic).n_extreme == 2
    assert cl.permutation_test(y, x, statistic).n_extreme == 2


def test_rank_statistics_match_scipys_exact_tests():
    x, y = np.random.default_rng(4).normal([[0], [1]], size=(2, 8))
    expected = stats.mannwhitneyu(x[:5], y, method="exact").pvalue
    assert cl.permutation_test(x[:5], y, mann_whitney).pvalue == pytest.approx(expected)
    random = cl.permutation_test(x[:5], y, mann_whitney, method="monte-carlo", rng=1)
    assert random.pvalue == pytest.approx(expected, rel=0.3)
    positive_ranks = cl.sign_flip_test(
        y, statistic=lambda d: (abs(d).argsort().argsort() + 1) @ (d > 0)
    )
    assert positive_ranks.pvalue == pytest.approx(stats.wilcoxon(y).pvalue)


@pytest.mark.parametrize("distance", [abs, lambda d: 1 + d**2, lambda d: np.log(abs(d) + 1e-3)])
def test_a_statistic_that_ignores_direction_has_one_extreme_tail(distance):
    x, y = [1.0, 2.5, 3.0, 7.0], [4.0, 6.0, 8.5, 9.0, 9.5]
    result = cl.permutation_test(x, y, lambda x, y: distance(x.mean() - y.mean()))
    assert result.pvalue == cl.permutation_test(x, y).pvalue
    with pytest.raises(ValueError, match='alternative="less"'):
        cl.permutation_test(x, y, lambda x, y: cl.t_test(x, y).pvalue)


def test_a_statistic_that_depends_on_order_is_tried_in_every_order():
    result = cl.permutation_test([1, 2, 3], [4, 5, 9], lambda x, y: y[-1] - x[0], "greater")
    assert (result.method, result.pvalue) == ("exact", pytest.approx(1 / 30))
    larger = cl.permutation_test(
        range(5), range(5, 10), lambda x, y: y[-1] - x[0], "greater", rng=1
    )
    assert (larger.method, larger.pvalue) == ("monte-carlo", pytest.approx(1 / 90, abs=0.004))
