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
