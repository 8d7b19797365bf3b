import numpy as np
import pytest
from matplotlib.colors import to_rgba
from scipy import stats

from courselib.figures import RED, axes
from courselib.figures.tables import (
    explore_table_tests,
    plot_counts,
    plot_fisher,
    plot_pairs,
    rejection_chance,
    table_pvalues,
)

SCIPY = {
    "G": lambda table: stats.chi2_contingency(table, correction=False, lambda_="log-likelihood"),
    "Pearson": lambda table: stats.chi2_contingency(table, correction=False),
    "Fisher": stats.fisher_exact,
}


@pytest.mark.parametrize("test", SCIPY)
def test_every_table_has_scipys_pvalue(test):
    for (a, c), pvalue in np.ndenumerate(table_pvalues(test, 6)):
        expected = SCIPY[test]([[a, 6 - a], [c, 6 - c]]).pvalue if 0 < a + c < 12 else 1
        assert pvalue == pytest.approx(expected), (a, c)


@pytest.mark.parametrize(("n", "sizes"), [(5, [0.109, 0.061, 0.021]), (10, [0.052, 0.042, 0.013])])
def test_the_curves_pass_through_the_exact_sizes(n, sizes):
    curves, _ = explore_table_tests.figure(n=n).axes[0].get_legend_handles_labels()
    assert [np.interp(0.5, *curve.get_data()) for curve in curves] == pytest.approx(sizes, abs=5e-4)


def test_fisher_never_exceeds_its_level_and_no_curve_leaves_the_plot():
    chances = np.linspace(0, 1, 101)
    top = explore_table_tests.figure().axes[0].get_ylim()[1]
    for n in explore_table_tests.controls["n"].values:
        assert rejection_chance("Fisher", n, chances, chances).max() <= 0.05
        assert all(rejection_chance(test, n, chances, chances).max() < top for test in SCIPY)


@pytest.mark.parametrize("table", [[[3, 1], [1, 3]], [[7, 5], [52, 125]], [[4, 1], [3, 0]]])
def test_the_red_bars_add_up_to_fishers_pvalue(table):
    bars = plot_fisher(axes(), table).patches
    red = sum(bar.get_height() for bar in bars if bar.get_facecolor() == to_rgba(RED))
    assert red == pytest.approx(stats.fisher_exact(table).pvalue)
    assert sum(bar.get_height() for bar in bars) == pytest.approx(1)


def test_observed_counts_are_bars_and_expected_counts_are_lines():
    ax = plot_counts(axes(), ["a", "b"], [3, 7], [4.5, 5.5])
    assert [bar.get_height() for bar in ax.patches] == [3, 7]
    assert [line[0, 1] for line in ax.collections[0].get_segments()] == [4.5, 5.5]


def test_paired_bars_keep_each_group_with_its_name():
    ax = plot_pairs(axes(), "AB", men=[1, 2], women=[3, 4])
    drawn = {bars.get_label(): list(bars.datavalues) for bars in ax.containers}
    assert drawn == {"men": [1, 2], "women": [3, 4]}
