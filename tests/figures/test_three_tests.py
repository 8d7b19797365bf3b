from functools import partial

import numpy as np
import pytest
from matplotlib.colors import same_color
from scipy import stats

import courselib as cl
from courselib.figures import axes
from courselib.figures.three_tests import (
    EXAMPLES,
    explore_darwin_tests,
    explore_three_tests,
    plot_three_powers,
    three_tests_widget,
)

THIRTEEN_OF_FIFTEEN = [1] * 13 + [0] * 2


def statistics_drawn(figure):
    """Twice the length of the Wald, likelihood-ratio and score bars."""
    bars, _ = figure.axes[1].get_legend_handles_labels()
    return [2 * np.ptp(bar.get_ydata()) for bar in bars]


def darwin():
    return three_tests_widget(
        cl.bernoulli, THIRTEEN_OF_FIFTEEN, "p", np.linspace(0.3, 0.98, 69), 0.5
    )


def test_each_bar_is_half_its_textbook_statistic():
    p = 13 / 15
    wald, score = 15 * (p - 0.5) ** 2 / (p * (1 - p)), 15 * (p - 0.5) ** 2 / 0.25
    lr = stats.power_divergence([13, 2], lambda_="log-likelihood").statistic
    assert statistics_drawn(darwin().figure()) == pytest.approx([wald, lr, score])


def test_the_tangent_has_the_slope_of_the_log_likelihood():
    (*_, tangent), _ = darwin().figure().axes[0].get_legend_handles_labels()
    run, rise = np.diff(tangent.get_xydata(), axis=0)[0]
    assert rise / run == pytest.approx(13 / 0.5 - 2 / 0.5)


def test_the_score_parabola_peaks_at_the_top_of_its_bar():
    right = darwin().figure().axes[1]
    (parabola,) = (line for line in right.lines if line.get_linestyle() == "-.")
    (*_, bar), _ = right.get_legend_handles_labels()
    a, b, c = np.polyfit(*parabola.get_data(), 2)
    assert [-b / (2 * a), c - b**2 / (4 * a)] == pytest.approx(bar.get_xydata()[1])


def test_each_bar_is_named_in_a_frame_of_its_own_colour():
    for ax in darwin().figure().axes:
        bars, labels = ax.get_legend_handles_labels()
        assert [text.get_text() for text in ax.texts] == labels
        for bar, text in zip(bars, ax.texts, strict=True):
            assert same_color(bar.get_color(), text.get_bbox_patch().get_edgecolor())


def test_the_right_panel_has_the_vertical_scale_that_the_left_one_shows():
    left, right = explore_three_tests.figure().axes
    assert right.get_ylim() == left.get_ylim()


def test_a_nuisance_parameter_is_refitted():
    x = cl.datasets.darwin_maize().difference
    u = stats.ttest_1samp(x, 0).statistic ** 2 / 14
    figure = three_tests_widget(cl.normal, x, "mu", np.linspace(-1, 6, 15), null=0).figure()
    assert statistics_drawn(figure) == pytest.approx(15 * np.array([u, np.log1p(u), u / (1 + u)]))


def test_it_takes_a_model_of_ones_own_and_holds_at_both_ends_of_its_slider():
    model = cl.Model(lambda x, centre: stats.logistic.logpdf(x, centre), {"centre": (None, None)})
    x = np.array([-1.0, 0.2, 0.9, 2.5, 3.1])
    own = three_tests_widget(model, x, "centre", np.linspace(0, 2, 9), null=0.1)
    best = stats.logistic.logpdf(x, stats.logistic.fit(x, fscale=1)[0]).sum()
    for corner in own.corners():
        lr = 2 * (best - stats.logistic.logpdf(x, corner["null"]).sum())
        assert statistics_drawn(own.figure(**corner))[1] == pytest.approx(lr, rel=1e-5)


@pytest.mark.parametrize("example", EXAMPLES)
def test_the_three_statistics_close_in_on_each_other_with_more_data(example):
    few, many = (
        statistics_drawn(explore_three_tests.figure(example=example, distance=2, copies=copies))
        for copies in (1, 50)
    )
    assert [few[0], many[0]] == pytest.approx([4, 4])
    assert np.ptp(many) < np.ptp(few) / 3


def test_the_power_curves_agree_with_the_librarys_exact_sums():
    curves = plot_three_powers(axes(), 30, 0.1, [0.1, 0.25]).lines[:3]
    assert [curve.get_ydata()[0] for curve in curves] == pytest.approx(
        [0.191, 0.068, 0.026], abs=5e-4
    )
    for curve, test in zip(curves, [cl.wald_test, cl.lr_test, cl.score_test], strict=True):
        on_sample = partial(test, cl.bernoulli, null={"p": 0.1})
        power = cl.rejection_rate(on_sample, cl.bernoulli, {"p": 0.25}, 30, undefined="reject")
        assert curve.get_ydata()[1] == pytest.approx(power.estimate)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("example", EXAMPLES)
def test_a_null_at_the_peak_gives_three_zeros(example):
    figure = explore_three_tests.figure(example=example, distance=0)
    assert statistics_drawn(figure) == pytest.approx([0, 0, 0], abs=1e-8)
    assert all(np.isfinite(line.get_xydata()).all() for line in figure.axes[1].lines)


def test_darwins_widget_draws_what_the_general_one_draws_for_his_data():
    taller = cl.datasets.darwin_maize().difference > 0
    general = three_tests_widget(cl.bernoulli, taller, "p", np.linspace(0.3, 0.98, 69), null=0.5)
    assert explore_darwin_tests.png(null=0.7) == general.png(null=0.7)
