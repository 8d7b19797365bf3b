import numpy as np
import pytest
from scipy import differentiate, stats

from courselib import datasets
from courselib.figures import axes
from courselib.figures.newton import SCALE, explore_newton, plot_cauchy_loglik

MAIZE = datasets.darwin_maize().difference


def loglik(centre):
    return sum(stats.cauchy.logpdf(x, centre, SCALE) for x in MAIZE)


def score(centre):
    return differentiate.derivative(loglik, centre).df


@pytest.mark.parametrize(("start", "shape"), [(10, "peak"), (40, "peak"), (-30, "trough")])
def test_the_step_is_the_score_over_the_curvature(start, shape):
    (ax,) = explore_newton.figure(start=start).axes
    lines = {line.get_label(): line for line in ax.lines}
    bend = (score(start + 0.01) - score(start - 0.01)) / 0.02
    end = start - score(float(start)) / bend
    assert lines["after one step"].get_xydata()[0] == pytest.approx([end, loglik(end)], rel=1e-4)
    centres, parabola = lines["parabola"].get_data()
    flat = parabola.argmax() if shape == "peak" else parabola.argmin()
    assert centres[flat] == pytest.approx(end, abs=0.3)
    assert np.interp(start, centres, parabola) == pytest.approx(loglik(start))
    assert shape in ax.get_title("left")


def test_the_first_pot_has_two_peaks():
    centres, curve = plot_cauchy_loglik(axes(), MAIZE[:3]).lines[0].get_data()
    peaks = (curve[1:-1] > curve[:-2]) & (curve[1:-1] > curve[2:])
    assert centres[1:-1][peaks] == pytest.approx([-61.1, 10.3], abs=0.3)
