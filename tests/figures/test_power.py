from fractions import Fraction
from math import comb

import numpy as np
import pytest

from courselib.figures import axes, power


def tail(cut, n, p=Fraction(1, 2)):
    return sum(comb(n, j) * p**j * (1 - p) ** (n - j) for j in range(cut, n + 1))


def line(ax, start):
    (found,) = (each for each in ax.lines if each.get_label().startswith(start))
    return found.get_xydata().T


def texts(ax):
    return {text.get_text() for text in ax.texts}


@pytest.mark.parametrize("level", power.explore_errors.controls["level"].values)
def test_the_cut_is_the_lowest_that_keeps_the_level(level):
    for n in range(1, 101):
        cut = int(power.critical_value(n, level))
        assert tail(cut, n) <= level < tail(cut - 1, n)


def test_the_two_worlds_show_the_chances_of_all_four_outcomes():
    ax = power.plot_two_worlds(axes(), n=15, cut=12, p=0.8)
    assert texts(ax) >= {
        "right: 0.982",
        "type I error: 0.018",
        "type II error: 0.352",
        "right (power): 0.648",
    }


def test_the_hatched_bars_add_up_to_the_two_errors():
    ax = power.plot_two_worlds(axes(), n=15, cut=12, p=0.8)
    hatched = [bars.get_data() for bars in ax.patches if bars.get_hatch()]
    areas = [np.sum(bars.values - bars.baseline) for bars in hatched]
    assert areas == pytest.approx([576 / 2**15, 1 - tail(12, 15, 0.8)])


def test_power_functions_are_binomial_tails_that_include_the_cut():
    ax = power.plot_power_functions(axes(), n=15, cuts=[10, 12, 14])
    for cut in (10, 12, 14):
        p, chance = line(ax, f"K ≥ {cut}")
        assert chance == pytest.approx(tail(cut, 15, p))


def test_the_two_sided_test_adds_the_lower_tail():
    p, chance = line(power.plot_two_sided_power(axes(), n=10, cut=9), "K ≤ 1 or K ≥ 9")
    assert chance == pytest.approx(tail(9, 10, p) + 1 - tail(2, 10, p))
    assert chance.min() == pytest.approx(22 / 1024)


def test_the_p_value_counts_the_observed_outcome():
    _, extreme = power.plot_pvalue(axes(), k=13, n=15).containers
    assert extreme.datavalues * 2**15 == pytest.approx([105, 15, 1])


def test_sizes_jump_about_below_the_level():
    _, sizes = line(power.plot_sizes(axes(), [4, 5, 10, 15], level=0.05), "size")
    assert sizes == pytest.approx([0, 1 / 32, 11 / 1024, 576 / 2**15])


def test_the_first_sample_size_to_meet_the_target_is_named_only_if_there_is_one():
    ax = power.plot_power_against_n(axes(), range(1, 50), truths=[0.7, 0.6], target=0.8)
    n, chance = line(ax, "p = 0.7: target first met at n = 37")
    assert chance[n == 37] == pytest.approx([tail(24, 37, 0.7)])
    assert "p = 0.6" in ax.get_legend_handles_labels()[1]


def test_a_stricter_level_in_the_widget_moves_the_cut_and_costs_power():
    (ax,) = power.explore_errors.figure(level=0.01).axes
    assert texts(ax) >= {"reject: K ≥ 13 →", "right (power): 0.398"}


def test_the_widget_says_when_no_outcome_can_reject():
    (ax,) = power.explore_errors.figure(level=0.001, n=5).axes
    assert "too few pairs" in ax.get_title(loc="left")
    assert "type II error: 1.000" in texts(ax)


def test_small_p_values_are_as_rare_as_promised_under_the_null_and_commoner_outside_it():
    ax = power.plot_small_pvalues(axes(), n=4, p=0.75)
    steps = np.array([0, 1, 5, 11, 15, 16]) / 16
    assert line(ax, "H₀ true") == pytest.approx(np.array([steps, steps]))
    assert line(ax, "H₀ false")[1] * 256 == pytest.approx([0, 81, 189, 243, 255, 256])
    # Each level holds until the next attainable p-value, which keeps the steps under the diagonal.
    assert {each.get_drawstyle() for each in ax.lines[1:]} == {"steps-post"}


@pytest.mark.parametrize(
    ("k", "n", "p0"), [(10, 29, Fraction(1, 4)), (13, 15, Fraction(1, 2)), (1, 7, Fraction(1, 4))]
)
def test_the_two_sided_pvalue_marks_every_count_no_more_probable_ties_included(k, n, p0):
    chances = [comb(n, j) * p0**j * (1 - p0) ** (n - j) for j in range(n + 1)]
    extreme = [j for j in range(n + 1) if chances[j] <= chances[k]]
    marked = power.plot_two_sided_pvalue(axes(), k, n, float(p0)).containers[1]
    assert [bar.get_center()[0] for bar in marked] == pytest.approx(extreme)
    assert marked.get_label().endswith(f"{float(sum(chances[j] for j in extreme)):.3f}")
