import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import courselib as cl


@given(
    seed=st.integers(0, 1000),
    alternative=st.sampled_from(["two-sided", "less", "greater"]),
    origin=st.sampled_from([0, 1e9, -1e13]),
    unit=st.sampled_from([2.0**-27, 1, 2.0**30]),
)
def test_the_t_test_matches_scipy_in_any_units_and_fixes_the_lr(seed, alternative, origin, unit):
    rng = np.random.default_rng(seed)
    x, y = (rng.integers(640, size=n) / 64 for n in (7, 12))
    expected = stats.ttest_ind(x, y, alternative=alternative)
    x, y = (x + origin) * unit, (y + origin) * unit
    assert cl.t_test(x, y, alternative).pvalue == pytest.approx(expected.pvalue, rel=1e-9)
    lr = 19 * math.log1p(expected.statistic**2 / 17)
    assert cl.equal_means_lr_test(x, y).statistic == pytest.approx(lr, rel=1e-9)


@pytest.mark.parametrize("test", [cl.t_test, cl.equal_means_lr_test])
def test_groups_that_do_not_vary_are_an_error_not_a_p_value_of_zero(test):
    with pytest.raises(cl.UndefinedError, match="variance is zero"):
        test([0.1, 0.1, 0.1], [0.7, 0.7, 0.7])


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
def test_one_sample_paired_and_welch_tests_match_scipy(alternative):
    rng = np.random.default_rng(0)
    x, y, z = rng.normal(1, 1, 9), rng.normal(0, 3, 9), rng.normal(0, 5, 4)
    for ours, theirs in [
        (
            cl.t_test(x, None, alternative, null=0.4),
            stats.ttest_1samp(x, 0.4, alternative=alternative),
        ),
        (cl.t_test(x, y, alternative, paired=True), stats.ttest_rel(x, y, alternative=alternative)),
        (cl.t_test(x, z, alternative), stats.ttest_ind(x, z, alternative=alternative)),
        (
            cl.t_test(x, z, alternative, equal_var=False),
            stats.ttest_ind(x, z, equal_var=False, alternative=alternative),
        ),
    ]:
        assert (ours.statistic, ours.df, ours.pvalue) == pytest.approx(
            (theirs.statistic, theirs.df, theirs.pvalue), rel=1e-10
        )
        assert ours.interval(0.9) == pytest.approx(tuple(theirs.confidence_interval(0.9)))


def test_differences_that_vary_only_by_rounding_have_no_t_test():
    with pytest.raises(cl.UndefinedError, match="variance is zero"):
        cl.t_test([0.3, 0.2, 1.1], [0.2, 0.1, 1.0], paired=True)
