import numpy as np
import pytest
from scipy import stats

from courselib.figures import axes
from courselib.figures.uncertainty import (
    SAMPLING_DISTRIBUTIONS,
    explore_curvature,
    explore_limit,
    plot_histogram,
    plot_intervals,
    plot_named_intervals,
)


def test_values_off_the_edge_do_not_inflate_a_histogram():
    ax = plot_histogram(axes(), np.array([0.1, 0.2, 0.7, 9]), np.array([0, 0.5, 1]))
    assert ax.patches[0].get_data().values.tolist() == [1, 0.5]


def test_intervals_that_miss_on_either_side_are_crossed():
    ax = plot_intervals(axes(), np.array([0, 2, -3]), np.array([2, 4, -1]), truth=1)
    assert ax.lines[0].get_xdata().tolist() == [2, 3]
    assert ax.get_title("left").startswith("1 of 3")


@pytest.mark.parametrize("n", [3, 12, 384])
def test_the_parabola_has_the_curvature_of_the_loglik_at_its_peak(n):
    curve, parabola, bar = explore_curvature.figure(n=n).axes[0].lines
    peak = curve.get_ydata().argmax()
    bends = [np.diff(line.get_ydata(), 2)[peak - 1] for line in (curve, parabola)]
    assert bends[0] == pytest.approx(bends[1], rel=0.01)
    assert bar.get_xdata() == pytest.approx(12 / 1.297 * (1 + np.array([-1, 1]) / n**0.5))


@pytest.mark.parametrize(
    ("parameter", "estimate"),
    [
        ("exponential rate", lambda rng, size: 1 / rng.exponential(size=size).mean(axis=1)),
        ("normal variance", lambda rng, size: rng.normal(size=size).var(axis=1)),
        ("end of a uniform", lambda rng, size: rng.uniform(size=size).max(axis=1)),
    ],
)
def test_the_exact_sampling_distributions_match_simulated_mles(parameter, estimate):
    simulated = estimate(np.random.default_rng(0), (20_000, 5))
    assert stats.kstest(simulated, SAMPLING_DISTRIBUTIONS[parameter](5).cdf).statistic < 0.015


@pytest.mark.parametrize("parameter", SAMPLING_DISTRIBUTIONS)
def test_only_the_regular_models_become_normal(parameter):
    exact, normal = explore_limit.figure(parameter=parameter, n=1000).axes[1].lines
    gap = np.abs(exact.get_ydata() - normal.get_ydata()).max()
    assert gap > 0.5 if parameter == "end of a uniform" else gap < 0.02


def test_named_intervals_stand_beside_their_names_from_the_top_down():
    ax = plot_named_intervals(axes(), {"Wald": (1, 3), "exact": (2, 5)})
    rows = {label.get_text(): label.get_position()[1] for label in ax.get_yticklabels()}
    assert ax.lines[1].get_xydata().tolist() == [[2, rows["exact"]], [5, rows["exact"]]]
    assert ax.yaxis_inverted() and rows["Wald"] < rows["exact"]
