from math import erfc, log, sqrt

import numpy as np
import pytest
from scipy import special, stats

import courselib as cl
from courselib.figures import axes, wald


def line(ax, start):
    (found,) = (each for each in ax.lines if each.get_label().startswith(start))
    return found.get_xydata().T


def shaded_area(ax):
    outlines = (region.get_paths()[0].vertices.T for region in ax.collections)
    return sum(abs(np.trapezoid(y, x)) for x, y in outlines)


@pytest.mark.parametrize("k", [0, 7, 25])
def test_the_drop_is_a_difference_of_binomial_log_probabilities(k):
    expected = stats.binom.logpmf(k, 25, k / 25) - stats.binom.logpmf(k, 25, 0.3)
    assert wald.drop(k, 25, 0.3) == pytest.approx(expected)


def test_the_statistic_depends_on_the_scale():
    assert wald.wald_statistic(24, 25, 0.5) == pytest.approx(0.46**2 / (0.96 * 0.04 / 25))
    on_log_odds = wald.wald_statistic(24, 25, 0.75, log_odds=True)
    assert on_log_odds == pytest.approx(log(24 / 3) ** 2 / (1 / 24 + 1 / 1))


@pytest.mark.parametrize("z", [0.633, -0.633])
def test_both_routes_shade_and_name_the_same_p_value(z):
    pvalue = erfc(abs(z) / sqrt(2))
    for ax in (wald.plot_normal_tails(axes(), z), wald.plot_chi_square_tail(axes(), z**2)):
        assert ax.get_title(loc="left").endswith(f"area {pvalue:.3f}")
        # The picture stops short of infinity.
        assert pvalue - 0.015 < shaded_area(ax) < pvalue


@pytest.mark.parametrize("log_odds", [False, True])
def test_the_parabola_has_the_log_likelihoods_peak_and_curvature(log_odds):
    ax = wald.plot_parabola(axes(), 20, 25, 0.5, log_odds=log_odds, span=(0.799, 0.801))
    x, real = line(ax, "log-likelihood")
    p = special.expit(x) if log_odds else x
    assert real == pytest.approx(20 * np.log(p / 0.8) + 5 * np.log((1 - p) / 0.2), abs=1e-12)
    assert line(ax, "parabola")[1] == pytest.approx(real, rel=0.005)


def test_the_ellipse_is_where_the_joint_statistic_meets_its_cut():
    x = np.array([3, 5, 7, 18, 43, 85, 91, 98, 100, 130, 230, 487]) / 100
    fit = cl.mle(cl.gamma, x)
    ax = wald.plot_joint_region(axes(), fit, {"rate": 0.4, "shape": 1})
    shape, rate = 0.7064931748, 0.6536559829  # from R
    information = 12 * np.array(
        [[special.polygamma(1, shape), -1 / rate], [-1 / rate, shape / rate**2]]
    )
    gaps = line(ax, "joint").T - [shape, rate]
    assert np.sum(gaps @ information * gaps, axis=1) == pytest.approx(-2 * log(0.05), rel=1e-5)
    assert np.ptp(line(ax, "single"), axis=1) / 2 == pytest.approx([0.48210, 0.62654], rel=1e-4)
    assert line(ax, "the claim").ravel() == pytest.approx([1, 0.4])


def test_the_size_adds_up_the_counts_that_are_rejected():
    ax = wald.plot_sizes(axes(), [10, 30], nulls=(0.1, 0.5))
    rejected = stats.binom.cdf(1, 30, 0.1) + stats.binom.sf(7, 30, 0.1)
    assert line(ax, "null p = 0.1")[1, 1] == pytest.approx(rejected)
    assert line(ax, "null p = 0.5")[1, 0] == pytest.approx(112 / 1024)


def test_the_log_odds_statistic_turns_round_while_the_real_drop_grows():
    ax = wald.plot_hauck_donner(axes(), n=25)
    assert line(ax, "W is largest").ravel() == pytest.approx([23, 1.84 * log(11.5) ** 2])
    assert line(ax, "W on")[1, -1] == pytest.approx(0.96 * log(24) ** 2)
    assert np.all(np.diff(line(ax, "twice")[1, 1:]) > 0)


def test_the_widget_changes_w_with_the_scale_but_not_the_real_drop():
    left, right = wald.explore_scales.figure(k=24, p0=0.5).axes
    assert left.get_title(loc="left").endswith("W = 137.8")
    assert right.get_title(loc="left").endswith("W = 9.7")
    assert left.get_ylim() == right.get_ylim()
    for ax in (left, right):
        assert "log-likelihood: drop 13.13" in ax.get_legend_handles_labels()[1]


def test_the_wald_intervals_coverage_is_one_minus_the_tests_size():
    estimates = np.arange(31) / 30
    reach = stats.norm.isf(0.025) * np.sqrt(estimates * (1 - estimates) / 30)
    ax = wald.plot_coverage(axes(), 30, estimates - reach, estimates + reach)
    p, coverage = ax.lines[0].get_xydata().T
    rejected = [0, 1, *range(8, 31)]
    assert np.interp(0.1, p, coverage) == pytest.approx(
        1 - stats.binom.pmf(rejected, 30, 0.1).sum()
    )
