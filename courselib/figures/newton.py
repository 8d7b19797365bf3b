"""Newton's method, climbing a Cauchy log-likelihood (lecture 2)."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from courselib import datasets
from courselib.figures.style import BLUE, GREY, INK, ORANGE, RED
from courselib.figures.widgets import Slider, widget

SCALE = 15
_CENTRES = np.linspace(-100, 100, 401)


def _loglik(x: NDArray, centre: ArrayLike) -> NDArray:
    return stats.cauchy.logpdf(x, np.asarray(centre)[..., None], SCALE).sum(axis=-1)


def _score_and_bend(x: NDArray, centre: float) -> tuple[float, float]:
    gap = x - centre
    spread = SCALE**2 + gap**2
    return np.sum(2 * gap / spread), np.sum(2 * (gap**2 - SCALE**2) / spread**2)


def plot_cauchy_loglik(ax: Axes, x: NDArray) -> Axes:
    """The log-likelihood of a Cauchy distribution's centre, above the observations."""
    curve = _loglik(x, _CENTRES)
    ax.plot(_CENTRES, curve, color=BLUE, label="log-likelihood")
    foot = ax.get_xaxis_transform()
    ax.plot(x, np.full(len(x), 0.03), "|", color=INK, markersize=9, transform=foot, label="data")
    room = 0.15 * np.ptp(curve)
    ax.set(xlim=(_CENTRES[0], _CENTRES[-1]), ylim=(curve.min() - room, curve.max() + 2 * room))
    ax.set(xlabel="centre θ (eighths of an inch)", ylabel="log-likelihood")
    return ax


def plot_newton_step(ax: Axes, x: NDArray, start: float) -> Axes:
    """The parabola that matches the log-likelihood at `start`, and the step to its flat point."""
    plot_cauchy_loglik(ax, x)
    height, (score, bend) = float(_loglik(x, start)), _score_and_bend(x, start)
    end = start - score / bend
    parabola = np.polynomial.Polynomial([height, score, bend / 2])
    ax.plot(_CENTRES, parabola(_CENTRES - start), "--", color=ORANGE, label="parabola")
    ax.plot(start, height, "o", color=INK, label="start")
    ax.plot(end, _loglik(x, end), "s", color=RED, label="after one step")
    ax.axvline(end, color=GREY, linestyle=":", linewidth=1)
    shape = "peak" if bend < 0 else "trough"
    ax.set_title(f"From {start:g}, the step goes to the parabola's {shape}, at {end:.1f}")
    ax.legend(loc="upper left", frameon=True, framealpha=1)
    return ax


@widget(
    """One step of Newton's method on the Cauchy log-likelihood of Darwin's fifteen differences.
    The step goes to the flat point of the dashed parabola, wherever that is.""",
    start=Slider("start", range(-40, 71, 5), start=10),
)
def explore_newton(ax: Axes, *, start: float) -> None:
    plot_newton_step(ax, datasets.darwin_maize().difference, start)
