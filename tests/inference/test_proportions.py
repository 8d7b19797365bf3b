import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import courselib as cl


@given(
    n=st.sampled_from([1, 2, 9, 10, 57, 1000, 10**7]),
    share=st.floats(0, 1),
    p=st.sampled_from([0, 1e-6, 0.1, 0.25, 1 / 3, 0.5, 0.9, 1]),
    alternative=st.sampled_from(["two-sided", "less", "greater"]),
)
def test_the_binomial_test_and_its_interval_match_scipy(n, share, p, alternative):
    k = round(n * share)
    ours, theirs = cl.binomial_test(k, n, p, alternative), stats.binomtest(k, n, p, alternative)
    assert ours.pvalue == pytest.approx(theirs.pvalue, rel=1e-8, abs=1e-290)
    assert ours.interval(0.9) == pytest.approx(tuple(theirs.proportion_ci(0.9)), abs=1e-10)


def test_every_count_of_a_small_binomial_matches_scipy():
    for p in (0.2, 0.5, 0.75):
        for n in (4, 7, 9):
            expected = [stats.binomtest(k, n, p).pvalue for k in range(n + 1)]
            assert [cl.binomial_test(k, n, p).pvalue for k in range(n + 1)] == pytest.approx(
                expected
            )


@pytest.mark.parametrize(("k", "n"), [(0, 10), (3, 10), (10, 10), (1, 10**9), (81, 263)])
def test_the_wilson_interval_matches_scipy(k, n):
    expected = stats.binomtest(k, n).proportion_ci(0.99, "wilson")
    assert cl.wilson_interval(k, n, 0.99) == pytest.approx(tuple(expected), rel=1e-10, abs=0)


@pytest.mark.parametrize("function", [cl.binomial_test, cl.wilson_interval])
@pytest.mark.parametrize(("k", "message"), [(11, "k comes first"), (0.7, "whole number")])
def test_impossible_counts_are_explained(function, k, message):
    with pytest.raises(ValueError, match=message):
        function(k, 10)
