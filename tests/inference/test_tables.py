"""Tests on counts, against exact fractions and SciPy."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats

import courselib as cl

cells = st.integers(0, 12) | st.integers(0, 400)


def close(expected, rel=1e-9):
    return pytest.approx(expected, rel=rel, abs=0)


@given(cells, cells, cells, cells)
@example(345, 455, 260, 345)  # A loose tolerance makes this p-value 1.
@example(22, 0, 0, 102)  # An absolute tolerance inflates this one by many orders.
@example(470, 0, 0, 470)
@example(0, 0, 3, 4)
def test_fishers_test_matches_exact_fractions(a, b, c, d):
    weights = [math.comb(a + b, k) * math.comb(c + d, a + c - k) for k in range(a + c + 1)]
    for alternative, tail in [
        ("less", weights[: a + 1]),
        ("greater", weights[a:]),
        ("two-sided", [w for w in weights if w <= weights[a]]),
    ]:
        expected = float(Fraction(sum(tail), sum(weights)))
        assert cl.fisher_exact([[a, b], [c, d]], alternative).pvalue == close(expected)


def test_fishers_test_keeps_ties_in_a_table_of_a_billion():
    table = [[250_030_000, 249_970_000], [249_970_000, 250_030_000]]
    greater = cl.fisher_exact(table, "greater").pvalue
    assert cl.fisher_exact(table).pvalue == close(2 * greater)
    assert 2 * greater == close(cl.independence_test(table, "pearson", True).pvalue, 1e-5)


@given(st.lists(st.lists(cells, min_size=3, max_size=3), min_size=1, max_size=4))
def test_g_and_pearson_match_scipy_with_zero_cells(rows):
    table = [[1, 2, 3]] + [[row[0], row[1], row[2] + 1] for row in rows]
    for method, name in [("g", "log-likelihood"), ("pearson", "pearson")]:
        ours = cl.independence_test(np.array(table, np.int16), method)
        theirs = stats.chi2_contingency(table, correction=False, lambda_=name)
        assert (ours.pvalue, ours.df) == close((theirs.pvalue, theirs.dof))
        assert ours.expected_freq == close(theirs.expected_freq)


def test_g_keeps_its_digits_when_huge_counts_fit_almost_perfectly():
    assert cl.goodness_of_fit([10**12 + 1, 10**12 - 1], [0.5, 0.5]).statistic == close(2e-12)


def test_yates_is_off_unless_asked_for_and_never_overshoots():
    assert cl.independence_test([[3, 1], [1, 3]], "pearson").statistic == 2
    assert cl.independence_test([[1573, 3], [4, 0]], "pearson", correction=True).pvalue == 1


def test_an_empty_margin_has_a_fisher_p_value_but_no_odds_ratio():
    result = cl.fisher_exact([[0, 5], [0, 5]])
    assert "odds ratio = undefined, p-value = 1" in repr(result)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cl.goodness_of_fit([5, 5], [0.5, 0.4]), "sum to 1"),
        (lambda: cl.goodness_of_fit([5, 5], [1, 0]), "positive"),
        (lambda: cl.goodness_of_fit([5, 5, 5], [0.5, 0.5]), "3 counts but 2"),
        (lambda: cl.goodness_of_fit([0.4, 0.6], [0.5, 0.5]), "whole numbers"),
        (lambda: cl.goodness_of_fit([0, 0], [0.5, 0.5]), "all zero"),
        (lambda: cl.goodness_of_fit([5, 5], [0.5, 0.5], ddof=1), "no degrees of freedom"),
        (lambda: cl.goodness_of_fit([5, 5], [0.5, 0.5], method="chi2"), "'g', 'pearson'"),
        (lambda: cl.independence_test([[0, 5], [0, 5]]), "empty"),
        (lambda: cl.independence_test([1, 2, 3]), "2 rows"),
        (lambda: cl.independence_test([[1, -2], [3, 4]]), "non-negative"),
        (lambda: cl.independence_test(np.ones((2, 3)), correction=True), "2 x 2"),
        (lambda: cl.fisher_exact(np.ones((2, 3))), "2 x 2"),
        (lambda: cl.fisher_exact(np.full((2, 2), 1e12)), "at most"),
        (lambda: cl.fisher_exact(np.ones((2, 2)), "two.sided"), "two-sided"),
    ],
)
def test_bad_counts_are_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()
