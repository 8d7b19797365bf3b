"""Pictures of how far an estimate may be from the truth."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy import stats

from courselib import datasets
from courselib.figures.likelihood import ArrayFunction
from courselib.figures.style import BLUE, GREY, INK, ORANGE, RED, SKY
from courselib.figures.widgets import Choice, Slider, widget


def plot_histogram(ax: Axes, values: NDArray, edges: NDArray) -> Axes:
    """The density of the values. Those beyond the edges still count towards the total."""
    counts, _ = np.histogram(values, edges)
    ax.stairs(counts / (len(values) * np.diff(edges)), edges, fill=True, color=SKY)
    ax.set(ylabel="density", xlim=(edges[0], edges[-1]))
    return ax


def plot_against_normal(ax: Axes, z: NDArray) -> Axes:
    """A histogram of standardised estimates under the standard normal density."""
    plot_histogram(ax, z, np.linspace(-4, 5, 46))
    grid = np.linspace(-4, 5, 181)
    ax.plot(grid, stats.norm.pdf(grid), color=ORANGE, linestyle="--")
    return ax


def plot_parabola(
    ax: Axes, loglik: ArrayFunction, grid: NDArray, estimate: float, se: float
) -> Axes:
    """A log-likelihood less its peak, its parabola, and a bar one standard error each way."""
    ax.plot(grid, loglik(grid) - loglik(np.asarray(estimate)), color=BLUE, label="log-likelihood")
    ax.plot(grid, -0.5 * ((grid - estimate) / se) ** 2, "--", color=ORANGE, label="parabola")
    ax.plot([estimate - se, estimate + se], [-0.5, -0.5], "|-", color=RED, label="± 1 se")
    ax.set(ylabel="log-likelihood less its peak", ylim=(-4, 0.9), xlim=(grid[0], grid[-1]))
    ax.legend(loc="upper right", ncols=3)
    return ax


def plot_intervals(ax: Axes, low: NDArray, high: NDArray, truth: float) -> Axes:
    """One vertical line an interval. Those that miss the truth are red and carry a cross."""
    sample, missed = np.arange(1, len(low) + 1), (truth < low) | (high < truth)
    ax.vlines(sample[~missed], low[~missed], high[~missed], color=SKY)
    ax.vlines(sample[missed], low[missed], high[missed], color=RED)
    ax.plot(sample[missed], ((low + high) / 2)[missed], "x", color=RED)
    ax.axhline(truth, color=INK, linewidth=1)
    ax.set(xlabel="sample", title=f"{np.sum(~missed)} of {len(low)} intervals hold the true value")
    return ax


def plot_named_intervals(ax: Axes, intervals: Mapping[str, Sequence[float]]) -> Axes:
    """One labelled horizontal bar an interval, from the top down."""
    for row, ends in enumerate(intervals.values()):
        ax.plot(ends, [row, row], "|-", color=BLUE, linewidth=3, markersize=11, markeredgewidth=2)
    ax.set_yticks(range(len(intervals)), list(intervals))
    ax.set_ylim(len(intervals) - 0.5, -0.5)
    return ax


@widget(
    """The exponential log-likelihood for n intervals with the same mean as the air conditioner's,
    and the parabola that matches it at the peak. The bar spans one standard error each way.""",
    n=Slider("sample size n", [3, 6, 12, 24, 48, 96, 192, 384], start=12),
)
def explore_curvature(ax: Axes, *, n: int) -> None:
    mean = datasets.aircondit().hours.mean() / 1000
    estimate, se = 1 / mean, 1 / mean / np.sqrt(n)
    plot_parabola(ax, lambda r: n * (np.log(r) - r * mean), np.linspace(0.1, 25, 500), estimate, se)
    ax.set(xlabel="failures per 1,000 hours", title=f"n = {n}: standard error {se:.2f}")


# The exact distribution of each MLE from n observations, when the true value is 1.
SAMPLING_DISTRIBUTIONS = {
    "exponential rate": lambda n: stats.invgamma(n, scale=n),
    "normal variance": lambda n: stats.gamma((n - 1) / 2, scale=2 / n),
    "end of a uniform": lambda n: stats.beta(n, 1),
}


@widget(
    """The exact distribution of an MLE whose true value is 1. Left: on a fixed scale. Right:
    shifted to mean 0 and scaled to standard deviation 1, beside the standard normal (dashed).""",
    columns=2,
    parameter=Choice("parameter", list(SAMPLING_DISTRIBUTIONS), start="exponential rate"),
    n=Slider("sample size n", [5, 8, 12, 20, 50, 100, 300, 1000], start=12),
)
def explore_limit(left: Axes, right: Axes, *, parameter: str, n: int) -> None:
    estimate = SAMPLING_DISTRIBUTIONS[parameter](n)
    mean, sd = estimate.mean(), estimate.std()

    values = np.arange(1, 2501) / 1000
    left.axvline(1, color=GREY, linestyle=":", linewidth=1)
    left.plot(values, estimate.pdf(values), color=BLUE)
    left.set(xlabel="estimate", ylabel="density", ylim=(0, None))
    left.set_title(f"mean {mean:.3f}, sd {sd:.3f}")

    z = np.linspace(-4, 4, 801)
    right.plot(z, sd * estimate.pdf(mean + sd * z), color=BLUE)
    right.plot(z, stats.norm.pdf(z), "--", color=ORANGE)
    right.set(xlabel="standardised estimate", ylabel="density", ylim=(0, 1.05), title="its shape")
