import re

import numpy as np
import pytest
from scipy import stats

from courselib.figures import axes
from courselib.figures.misspecified import (
    SIZES,
    TRUE_MEAN,
    average_logliks,
    draw_counts,
    explore_overfitting,
    explore_sandwich,
    plot_count_fits,
    true_curve,
)

DISPERSIONS = explore_sandwich.controls["dispersion"].values


def coverages(**settings):
    titles = [ax.get_title("left") for ax in explore_sandwich.figure(**settings).axes]
    return [int(re.search(r"(\d+)%", title)[1]) / 100 for title in titles]


def test_each_bin_holds_five_whole_numbers_in_the_data_and_in_the_fit():
    ax = plot_count_fits(axes(), [0, 4, 5, 10], {"Poisson": stats.poisson(5)})
    assert list(ax.patches[0].get_data().values) == [2, 1, 1]
    expected = 4 * stats.poisson.pmf(np.arange(15), 5).reshape(3, 5).sum(axis=1)
    assert ax.lines[0].get_ydata() == pytest.approx(expected)


@pytest.mark.parametrize("dispersion", DISPERSIONS)
def test_the_counts_have_the_mean_and_dispersion_asked_for(dispersion):
    counts = draw_counts(dispersion, 30)
    assert counts.mean() == pytest.approx(TRUE_MEAN, rel=0.01)
    assert counts.var() / counts.mean() == pytest.approx(dispersion, rel=0.03)


@pytest.mark.parametrize("dispersion", [0.5, 1, 16])
def test_only_the_sandwich_keeps_its_coverage_whatever_the_dispersion(dispersion):
    by_theory = 1 - 2 * stats.norm.sf(1.96 / np.sqrt(dispersion))
    assert coverages(dispersion=dispersion, n=146) == pytest.approx([by_theory, 0.95], abs=0.02)


def test_in_a_tiny_sample_the_sandwich_covers_as_students_t_predicts():
    by_theory = 1 - 2 * stats.t.sf(1.96 * np.sqrt(4 / 5), 4)
    assert coverages(dispersion=1, n=5)[1] == pytest.approx(by_theory, abs=0.02)


@pytest.mark.parametrize("n", [20, 60])
def test_a_fit_gains_half_a_unit_a_coefficient_on_its_own_data_and_loses_it_on_new(n):
    x = np.linspace(-1, 1, n)
    best = [np.polyval(np.polyfit(x, true_curve(x), k - 1), x) for k in SIZES]
    misfit = np.sum((best - true_curve(x)) ** 2, axis=1)
    own, new = average_logliks(n)
    assert own == pytest.approx((np.array(SIZES) - misfit) / 2, abs=0.15)
    assert new == pytest.approx((-np.array(SIZES) - misfit) / 2, abs=0.15)


def test_the_red_bar_spans_the_two_curves_at_the_chosen_size():
    own, new, bar = explore_overfitting.figure(k=7, n=20).axes[1].lines
    assert bar.get_xydata().tolist() == [own.get_xydata()[6].tolist(), new.get_xydata()[6].tolist()]
