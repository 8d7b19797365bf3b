import numpy as np
import pytest
from scipy import stats

from courselib.figures.joint import bonferroni_pvalue, explore_joint_test, joint_pvalue


@pytest.mark.parametrize(
    ("z1", "z2", "correlation", "corrected", "joint"),
    [(1.9, 1.9, 0, 0.115, 0.027), (2.3, 0, 0, 0.043, 0.071), (1, 1, -0.9, 0.635, 4.54e-5)],
)
def test_neither_test_always_wins(z1, z2, correlation, corrected, joint):
    assert bonferroni_pvalue(z1, z2) == pytest.approx(corrected, rel=0.01)
    assert joint_pvalue(z1, z2, correlation) == pytest.approx(joint, rel=0.01)


def test_a_corrected_pvalue_stops_at_one():
    assert bonferroni_pvalue(0.1, -0.2) == 1


@pytest.mark.parametrize("correlation", [-0.95, 0, 0.6])
def test_the_two_outlines_are_where_each_pvalue_is_five_per_cent(correlation):
    cloud, ellipse, square, _ = explore_joint_test.figure(correlation=correlation).axes[0].lines
    points = ellipse.get_xydata()
    precision = np.linalg.inv([[1, correlation], [correlation, 1]])
    assert stats.chi2.sf(np.sum(points @ precision * points, axis=1), 2) == pytest.approx(0.05)
    assert 2 * stats.norm.sf(np.abs(square.get_xydata())) == pytest.approx(0.05 / 2)
    assert np.corrcoef(*cloud.get_data())[0, 1] == pytest.approx(correlation, abs=0.15)
