import numpy as np
import pytest

from courselib.figures import axes
from courselib.figures.maximum import (
    explore_boundary,
    explore_normal_fit,
    plot_contours,
    plot_follow_up,
    plot_maximum,
)


def test_the_star_and_dashed_line_mark_the_peak():
    ax = plot_maximum(axes(), lambda p: p**3 * (1 - p) ** 2, np.linspace(0, 1), 0.6)
    assert ax.lines[1].get_xydata().ravel() == pytest.approx([0.6, 0.03456])
    assert ax.collections[0].get_segments()[0].ravel() == pytest.approx([0.6, 0, 0.6, 0.03456])


def test_contours_are_measured_down_from_the_peak():
    grid = np.linspace(-6, 6, 241)
    ax = plot_contours(axes(), lambda x, y: 7 - (x**2 + 4 * y**2) / 2, grid, grid, (0, 0), False)
    x, y = ax.collections[0].get_paths()[0].vertices.T
    assert x**2 + 4 * y**2 == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(("heads", "slope"), [(0, -5), (1, 0), (3, 0), (5, 5)])
def test_the_slope_at_the_maximum_is_zero_only_inside_the_range(heads, slope):
    (ax,) = explore_boundary.figure(heads=heads).axes
    p, likelihood = ax.lines[0].get_data()
    assert p[likelihood.argmax()] == pytest.approx(heads / 5) == ax.lines[1].get_xdata()[0]
    assert ax.get_title("left").endswith(f"is {slope}")


def test_the_normal_widget_reports_the_log_of_the_product_of_its_stems():
    left, right = explore_normal_fit.figure(mu=21, sigma=36).axes
    assert right.get_title("left").endswith(f"{np.log(left.lines[1].get_ydata()).sum():.2f}")
    assert right.lines[0].get_xydata().ravel() == pytest.approx([20.9333, 36.4645], abs=1e-4)


@pytest.mark.parametrize(("heads", "height", "slope"), [(0, 1, -5), (3, 0.03456, 0), (5, 1, 5)])
def test_the_tangent_touches_the_maximum_with_the_curves_slope(heads, height, slope):
    p, tangent = explore_boundary.figure(heads=heads).axes[0].lines[2].get_data()
    assert tangent == pytest.approx(height + slope * (p - heads / 5))


def test_follow_up_keeps_each_time_with_its_own_ending():
    ax = plot_follow_up(axes(), np.array([9, 6, 2, 6]), np.array([True, False, False, True]))
    seen, censored = (line.get_xydata().tolist() for line in ax.lines)
    assert (seen, censored) == ([[6, 2], [9, 4]], [[2, 1], [6, 3]])
