import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

import courselib as cl


@settings(max_examples=5)  # statsmodels collects garbage on every call.
@example([0.02, 0.01, 0.6, 0.01, 0.021, 0.7])
@given(st.lists(st.floats(0, 1) | st.sampled_from([0.01, 0.02]), min_size=3, max_size=8))
def test_adjusted_p_values_match_statsmodels(p):
    assert cl.bonferroni(p) == pytest.approx(multipletests(p, method="bonferroni")[1])
    assert cl.holm(p) == pytest.approx(multipletests(p, method="holm")[1])


def test_a_p_value_above_one_is_refused():
    with pytest.raises(ValueError, match="between 0 and 1"):
        cl.holm([0.2, 5])
