from math import comb, exp, factorial

import numpy as np
import pytest

from courselib.figures import axes
from courselib.figures.likelihood import (
    explore_rate,
    explore_tosses,
    plot_density_heights,
    plot_probability_table,
)


def test_the_table_holds_binomial_probabilities_and_outlines_the_observed_column():
    ax = plot_probability_table(axes(), 5, [0.2, 0.6], observed=3)
    labels = {text.get_position(): text.get_text() for text in ax.texts}
    assert labels[3, 1] == f"{comb(5, 3) * 0.6**3 * 0.4**2:.3f}"
    assert labels[0, 0] == f"{0.8**5:.3f}"
    assert ax.patches[0].get_center()[0] == pytest.approx(3)


def test_the_stems_reach_the_density():
    ax = plot_density_heights(axes(), np.array([1.0, 2.0]), np.square, np.linspace(0, 3))
    assert [stem[1].tolist() for stem in ax.collections[0].get_segments()] == [[1, 1], [2, 4]]


def test_the_rate_widget_shows_the_counts_their_expectations_and_rs_loglik():
    left, right = explore_rate.figure(rate=0.61).axes
    assert [bar.get_height() for bar in left.patches] == [109, 65, 22, 3, 1, 0]
    expected = [200 * 0.61**k * exp(-0.61) / factorial(k) for k in range(6)]
    assert left.lines[0].get_ydata() == pytest.approx(expected)
    curve, dot = right.lines
    assert dot.get_ydata() == pytest.approx([-206.1067], abs=1e-4)
    assert curve.get_ydata().max() == pytest.approx(-206.1067, abs=0.02)


@pytest.mark.parametrize("share", [0, 0.6, 1])
def test_the_relative_likelihood_peaks_at_1_at_the_share_of_heads(share):
    p, relative = explore_tosses.figure(n=640, share=share).axes[0].lines[0].get_data()
    assert (p[relative.argmax()], relative.max()) == pytest.approx((share, 1))


def test_with_no_heads_the_shading_ends_where_the_likelihood_is_an_eighth():
    title = explore_tosses.figure(n=5, share=0).axes[0].get_title("left")
    assert title.endswith(f"from 0.000 to {1 - 8 ** (-1 / 5):.3f}")


def test_the_rate_slider_can_stop_at_the_mle():
    assert 122 / 200 in explore_rate.controls["rate"].values
