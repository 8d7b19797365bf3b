import numpy as np
import pytest

from courselib.figures import axes
from courselib.figures.shuffles import (
    STATISTICS,
    equal_mean_pvalues,
    explore_exchangeability,
    explore_shuffles,
    plant_differences,
    plot_groups,
    plot_shuffled,
)

EXACT = 8930 / 184756


def test_groups_are_drawn_in_their_rows_with_their_means():
    ax = plot_groups(axes(), {"x": [1, 2, 6], "y": [10, 20]}, marked=[True, *[False] * 4])
    circles, squares = ax.lines
    assert np.round(circles.get_xydata()).tolist() == [[2, 1], [6, 1], [10, 0], [20, 0]]
    assert list(squares.get_xdata()) == [1]
    assert [bar[0, 0] for bar in ax.collections[0].get_segments()] == [3, 15]


def test_red_holds_both_tails_and_the_ties():
    ax = plot_shuffled(axes(), [-3, -2, -1, 0, 1, 2], observed=-2, edges=np.arange(-3.5, 3))
    assert list(ax.patches[1].get_data().values) == [1, 1, 0, 0, 0, 1]


def test_the_real_split_comes_first():
    assert plant_differences(9, seed=1)[0] == -0.494


def test_the_running_pvalue_is_never_zero_and_settles_on_the_exact_one():
    left, right = explore_shuffles.figure(shuffles=9999).axes
    exact, _, running = (line.get_ydata() for line in right.lines)
    red = left.patches[1].get_data().values.sum()
    assert exact[0] == pytest.approx(EXACT)
    assert running.min() > 0
    assert running[-1] == (red + 1) / 10_000 == pytest.approx(EXACT, abs=0.008)


@pytest.mark.parametrize("statistic", STATISTICS)
def test_equal_distributions_give_uniform_pvalues(statistic):
    pvalues = equal_mean_pvalues(10, 40, spread=1, statistic=statistic)
    for level in (0.05, 0.25, 0.5):
        assert np.mean(pvalues <= level) == pytest.approx(level, abs=4 * (level / 2000) ** 0.5)


@pytest.mark.parametrize(
    ("m", "statistic", "low", "high"),
    [
        (10, "difference in means", 0.25, 0.33),
        (25, "difference in means", 0.035, 0.075),
        (40, "difference in means", 0, 0.005),
        (10, "Welch's t", 0.04, 0.1),
    ],
)
def test_the_red_bar_shows_what_unequal_spreads_do(m, statistic, low, high):
    (ax,) = explore_exchangeability.figure(m=m, spread=4, statistic=statistic).axes
    everything, red = (patch.get_data().values for patch in ax.patches)
    assert everything.sum() == pytest.approx(1)
    assert low <= red[0] <= high
