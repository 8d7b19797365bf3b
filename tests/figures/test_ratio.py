from math import log

import numpy as np
import pytest
from scipy import stats

from courselib.figures import axes, ratio

# Unequal sizes, with means 3 and 8, a common mean of 6, and sums of squares 8 + 26 within.
Y, Z = np.array([1.0, 5.0]), np.array([4.0, 9.0, 11.0])


def line(ax, start):
    (found,) = (each for each in ax.lines if each.get_label().startswith(start))
    return found.get_xydata().T


def bar_heights(ax):
    return [bar.get_height() for bar in ax.patches]


def test_each_group_is_drawn_on_the_row_that_bears_its_name():
    ax = ratio.plot_groups(axes(), {"first": Y, "second": Z})
    rows = {label.get_text(): label.get_position()[1] for label in ax.get_yticklabels()}
    means = [bars.get_segments()[0].mean(axis=0) for bars in ax.collections]
    assert np.allclose(means, [[3, rows["first"]], [8, rows["second"]]])


@pytest.mark.parametrize(
    ("k", "restricted"), [(10, (0.5, 0.5**15 / ((2 / 3) ** 10 * (1 / 3) ** 5))), (6, (0.4, 1))]
)
def test_the_restricted_fit_is_the_edge_of_the_null_unless_the_peak_is_inside(k, restricted):
    ax = ratio.plot_two_maxima(axes(), k, 15)
    assert line(ax, "restricted").ravel() == pytest.approx(restricted)
    assert line(ax, "full").ravel() == pytest.approx([k / 15, 1])


def test_only_the_two_sided_statistic_counts_few_wins_as_evidence():
    one, two = (
        ratio.plot_statistic_against_count(axes(), 15, two_sided=both).lines[0].get_ydata()
        for both in (False, True)
    )
    g = [stats.power_divergence([k, 15 - k], lambda_=0).statistic for k in range(1, 15)]
    assert two == pytest.approx([30 * log(2), *g, 30 * log(2)])
    assert one == pytest.approx([0] * 8 + list(two[8:]))


@pytest.mark.parametrize(("restricted", "variance"), [(False, 34 / 5), (True, 64 / 5)])
def test_the_variance_in_the_title_is_the_mean_square_of_the_sticks(restricted, variance):
    ax = ratio.plot_residuals(axes(), Y, Z, restricted=restricted)
    sticks = np.concatenate([group.get_segments() for group in ax.collections[::2]])
    assert np.mean(np.diff(sticks[:, :, 1]) ** 2) == pytest.approx(variance)
    assert ax.get_title(loc="left").endswith(f"{variance:.4f}")


def test_within_and_between_stack_up_to_the_total_variance():
    ax = ratio.plot_decomposition(axes(), Y, Z)
    assert bar_heights(ax) == pytest.approx([34 / 5, 34 / 5, 2 * 3 / 5**2 * (8 - 3) ** 2])
    assert ax.patches[-1].get_y() == pytest.approx(34 / 5)


def test_the_curve_takes_t_to_the_ratio_of_the_two_likelihoods():
    # R's pooled t, and the two variances, for the sleep data taken as two samples.
    ax = ratio.plot_ratio_against_t(axes(), n=10, observed=-1.8608134675)
    assert line(ax, "observed")[1] == pytest.approx([(3.8684 / 3.2443) ** 10])
    assert line(ax, "5% cut")[1] == pytest.approx((1 + 2.100922**2 / 18) ** 10)


def test_the_histogram_is_on_the_scale_of_the_density_above_it():
    quantiles = stats.t.ppf((np.arange(20_000) + 0.5) / 20_000, 4)
    ax = ratio.plot_null_t(axes(), quantiles, df=4)
    heights, edges, _ = ax.patches[0].get_data()
    curve = np.interp((edges[1:] + edges[:-1]) / 2, *line(ax, "t, 4 df"))
    assert heights == pytest.approx(curve, abs=0.002)


def test_the_variance_ratio_collapses_but_the_likelihood_ratio_does_not():
    x, chance = line(ratio.plot_null_tail(axes(), [10, 1000], of_variances=True), "groups of 1000")
    assert chance == pytest.approx(stats.f.sf((x - 1) * 1998, 1, 1998))
    x, chance = line(ratio.plot_null_tail(axes(), [10, 1000], of_variances=False), "groups of 1000")
    assert chance == pytest.approx(stats.chi2.sf(2 * np.log(x), 1), abs=0.001)


def test_doubling_gap_and_spread_in_the_widget_is_only_a_change_of_units():
    before = ratio.explore_decomposition.figure(gap=0.5, spread=1).axes[1]
    after = ratio.explore_decomposition.figure(gap=-1, spread=2).axes[1]
    assert bar_heights(before)[-1] == pytest.approx(0.5**2 / 4)
    assert bar_heights(after) == pytest.approx(4 * np.array(bar_heights(before)))
    assert after.get_title(loc="left") == before.get_title(loc="left")


@pytest.mark.parametrize("gap", [-1.5, 1.5])
def test_the_widgets_axes_hold_the_widest_data(gap):
    for ax in ratio.explore_decomposition.figure(gap=gap, spread=2).axes:
        low, high = ax.get_ylim()
        assert low <= ax.dataLim.y0 < ax.dataLim.y1 <= high


def test_students_curves_carry_the_cuts_of_the_printed_tables():
    ax = ratio.plot_t_densities(axes(), (2, 18))
    assert [each.get_label()[-4:] for each in ax.lines] == ["4.30", "2.10", "1.96"]
    t, density = line(ax, "t, 2 df")
    assert density == pytest.approx((2 + t**2) ** -1.5)
