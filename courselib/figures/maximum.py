"""Pictures of where a likelihood peaks."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy import stats

from courselib import datasets
from courselib.figures.likelihood import ArrayFunction, plot_density_heights
from courselib.figures.style import BLUE, GREY, INK, ORANGE, RED
from courselib.figures.widgets import Slider, widget


def plot_maximum(ax: Axes, curve: ArrayFunction, grid: NDArray, estimate: float) -> Axes:
    """A curve, with a star and a dashed line at the estimate."""
    peak = curve(np.asarray(estimate))
    ax.plot(grid, curve(grid), color=BLUE)
    floor = 0 if np.min(curve(grid)) >= 0 else ax.get_ylim()[0]
    ax.vlines(estimate, floor, peak, color=RED, linestyle="--", linewidth=1.2)
    ax.plot(estimate, peak, "*", color=RED, markersize=15)
    label = f"MLE = {estimate:.3g}"
    ax.annotate(label, (estimate, float(peak)), (0, 11), textcoords="offset points", ha="center")
    ax.set_ylim(floor, peak + 0.17 * (peak - floor))
    return ax


def plot_contours(
    ax: Axes,
    loglik: Callable[[NDArray, NDArray], NDArray],
    across: NDArray,
    up: NDArray,
    estimate: tuple[float, float],
    labelled: bool = True,
) -> Axes:
    """Contours of a log-likelihood 0.5, 1, 2, 4 and 8 below its peak, which has a star."""
    drop = loglik(*map(np.asarray, estimate)) - loglik(*np.meshgrid(across, up))
    lines = ax.contour(across, up, drop, levels=[0.5, 1, 2, 4, 8], colors=BLUE, linewidths=1.2)
    if labelled:
        ax.clabel(lines, fmt=lambda level: f"−{level:g}", fontsize=8)
    ax.plot(*estimate, "*", color=RED, markersize=13)
    return ax


def plot_follow_up(ax: Axes, times: NDArray, ended: NDArray) -> Axes:
    """One line a subject, shortest first. It ends in a dot if the event was seen, else an arrow."""
    order = np.lexsort((~ended, times))
    times, ended, row = times[order], ended[order], np.arange(1, len(times) + 1)
    ax.hlines(row, 0, times, color=GREY, linewidth=1)
    ax.plot(times[ended], row[ended], "o", color=RED, markersize=5, label="event seen")
    ax.plot(times[~ended], row[~ended], ">", color=BLUE, markersize=6, label="censored")
    ax.set(xlim=(0, None), yticks=[])
    ax.legend(loc="lower right")
    return ax


@widget(
    """Left: a normal density over Darwin's differences; the likelihood multiplies the heights of
    the stems. Right: contours of the log-likelihood, with your choice (dot) and the MLE (star).""",
    columns=2,
    mu=Slider("mean μ", range(-30, 71), start=-10, keep=[21]),
    sigma=Slider("standard deviation σ", range(15, 91), start=25, keep=[36, 50]),
)
def explore_normal_fit(left: Axes, right: Axes, *, mu: float, sigma: float) -> None:
    x = datasets.darwin_maize().difference

    def loglik(mean: NDArray | float, sd: NDArray | float) -> NDArray:
        return stats.norm.logpdf(x[:, None, None], mean, sd).sum(axis=0).squeeze()

    grid = np.linspace(-110, 130, 241)
    plot_density_heights(left, x, lambda value: stats.norm.pdf(value, mu, sigma), grid)
    left.set(xlabel="difference (eighths of an inch)", ylim=(0, 0.028), yticks=[0, 0.01, 0.02])

    means, sds = np.linspace(-35, 75, 50), np.linspace(12, 95, 50)
    plot_contours(right, loglik, means, sds, (x.mean(), x.std()), labelled=False)
    right.plot(mu, sigma, "o", color=INK)
    right.set(xlabel="mean μ", ylabel="standard deviation σ")
    right.set_title(f"log-likelihood {loglik(mu, sigma):.2f}")


@widget(
    "The likelihood of five tosses, with its maximum (star) and its tangent there (dotted).",
    heads=Slider("number of heads k", range(6), start=4),
)
def explore_boundary(ax: Axes, *, heads: int) -> None:
    p = np.polynomial.Polynomial([0, 1])
    likelihood, estimate = p**heads * (1 - p) ** (5 - heads), heads / 5
    plot_maximum(ax, likelihood, np.linspace(0, 1, 201), estimate)
    slope = round(float(likelihood.deriv()(estimate)), 9) + 0.0  # Adding 0.0 turns -0 into 0.
    near = np.clip([estimate - 0.2, estimate + 0.2], 0, 1)
    ax.plot(near, likelihood(estimate) + slope * (near - estimate), ":", color=ORANGE, zorder=1)
    ax.set(xlabel="chance of heads, p", ylabel="likelihood", xlim=(-0.07, 1.07))
    ax.set_title(f"{heads} of 5 heads: the slope at the maximum is {slope:g}")
