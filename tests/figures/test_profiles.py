import numpy as np
import pytest

import courselib as cl
from courselib.figures import axes
from courselib.figures.profiles import plot_profile_interval, plot_ridge

HOURS = cl.datasets.aircondit().hours
SHAPES = np.linspace(0.2, 1.8, 9)


def test_the_ridge_keeps_the_fitted_mean_at_the_sample_mean():
    grid = {"shape": SHAPES, "rate": np.linspace(0.001, 0.02, 20)}
    ridge, *_, refitted, frozen = plot_ridge(axes(), cl.gamma, HOURS, grid, null=1).lines
    assert ridge.get_ydata() == pytest.approx(ridge.get_xdata() / HOURS.mean())
    assert refitted.get_xydata()[0] == pytest.approx([1, 1 / HOURS.mean()])
    assert frozen.get_xydata()[0] == pytest.approx([1, 0.00653656])


def test_the_bars_span_the_intervals_that_r_gives():
    ax = plot_profile_interval(axes(), cl.mle(cl.gamma, HOURS), "shape", SHAPES)
    *_, cut, profile, wald = ax.lines
    assert cut.get_ydata()[0] == pytest.approx(-1.920729)
    assert profile.get_xdata() == pytest.approx([0.3343015, 1.3169810])
    assert wald.get_xdata() == pytest.approx(
        0.7064932 + 0.2459717 * np.array([-1.959964, 1.959964])
    )


@pytest.mark.parametrize("level", [0.8, 0.99])
def test_each_curve_meets_the_cut_at_the_ends_of_its_own_interval(level):
    fit = cl.mle(cl.gamma, HOURS)
    ends = [*fit.profile_interval("shape", level), *fit.wald_interval("shape", level)]
    profile, parabola, cut, *_ = plot_profile_interval(axes(), fit, "shape", ends, level).lines
    assert profile.get_ydata()[:2] == pytest.approx(cut.get_ydata())
    assert parabola.get_ydata()[2:] == pytest.approx(cut.get_ydata())
