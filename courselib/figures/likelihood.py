"""Pictures of a likelihood: where its values come from, and how it sharpens with data."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Rectangle
from numpy.typing import NDArray
from scipy import stats

from courselib import datasets
from courselib.figures.style import BLUE, GREY, RED, SKY
from courselib.figures.widgets import Slider, widget

ArrayFunction = Callable[[NDArray], NDArray]


def plot_probability_table(ax: Axes, n: int, chances: Sequence[float], observed: int) -> Axes:
    """P(k heads in n tosses), one row a value of p, with the observed column outlined."""
    heads = np.arange(n + 1)
    table = stats.binom.pmf(heads, n, np.array(chances)[:, None])
    shades = LinearSegmentedColormap.from_list("shades", ["white", SKY])
    ax.imshow(table, cmap=shades, vmin=0, aspect="auto", origin="lower")
    for (row, k), probability in np.ndenumerate(table):
        ax.text(k, row, f"{probability:.3f}", ha="center", va="center")
    column = Rectangle((observed - 0.5, -0.5), 1, len(chances), fill=False, clip_on=False)
    ax.add_patch(column).set(edgecolor=RED, linewidth=2, zorder=3)
    ax.set_xticks(heads)
    ax.set_yticks(range(len(chances)), [f"{p:g}" for p in chances])
    ax.set(xlabel=f"number of heads in {n} tosses", ylabel="chance of heads, $p$")
    return ax


def plot_counts(ax: Axes, counts: NDArray, rate: float | None = None) -> Axes:
    """How often each count occurs and, given a rate, how often a Poisson model expects it."""
    seen = np.bincount(np.asarray(counts, dtype=int), minlength=6)
    values = np.arange(len(seen))
    ax.bar(values, seen, color=SKY, label="observed")
    if rate is not None:
        expected = len(counts) * stats.poisson.pmf(values, rate)
        ax.plot(values, expected, "o", color=RED, label=f"expected at rate {rate:.2f}")
        ax.legend(loc="upper right")
    ax.set(xlabel="count", ylabel="frequency", xticks=values)
    return ax


def plot_density_heights(ax: Axes, x: NDArray, density: ArrayFunction, grid: NDArray) -> Axes:
    """A density, with a stem up to it from each observation: the likelihood's factors."""
    ax.plot(grid, density(grid), color=BLUE)
    ax.vlines(x, 0, density(x), color=RED, linewidth=1)
    ax.plot(x, density(x), "o", color=RED, markersize=4, clip_on=False)
    ax.set(ylabel="density", xlim=(grid[0], grid[-1]), ylim=(0, None))
    return ax


@widget(
    """Left: the horse-kick counts (bars) and what a Poisson model expects at the chosen rate
    (dots). Right: the log-likelihood of every rate, with the chosen one marked.""",
    columns=2,
    rate=Slider("rate r", np.linspace(0.25, 1.1, 86), start=1.0),
)
def explore_rate(left: Axes, right: Axes, *, rate: float) -> None:
    deaths = datasets.horse_kicks().deaths
    plot_counts(left, deaths, rate)
    left.set(xlabel="deaths in a corps in a year", ylabel="corps-years", ylim=(0, 200))

    rates = np.linspace(0.22, 1.14, 47)
    here = stats.poisson.logpmf(deaths, rate).sum()
    right.plot(rates, stats.poisson.logpmf(deaths, rates[:, None]).sum(axis=1), color=BLUE)
    right.plot(rate, here, "o", color=RED)
    right.set(xlabel="rate r", ylabel="log-likelihood", title=f"log-likelihood {here:.1f}")


@widget(
    """The likelihood of a coin's chance of heads, scaled so that its peak is 1. The shaded values
    explain the tosses at least an eighth as well as the best one does.""",
    n=Slider("number of tosses n", [5, 10, 20, 40, 80, 160, 320, 640], start=20),
    share=Slider("share of heads", np.linspace(0, 1, 6), start=0.6),
)
def explore_tosses(ax: Axes, *, n: int, share: float) -> None:
    heads, p = round(n * share), np.linspace(0, 1, 1001)
    relative = stats.binom.pmf(heads, n, p) / stats.binom.pmf(heads, n, heads / n)
    supported = relative >= 1 / 8
    ax.plot(p, relative, color=BLUE, clip_on=False)
    ax.fill_between(p[supported], relative[supported], color=SKY, alpha=0.4)
    ax.axhline(1 / 8, color=GREY, linestyle=":", linewidth=1)
    ax.set(xlabel="chance of heads, p", ylabel="relative likelihood", xlim=(0, 1), ylim=(0, 1.05))
    low, high = p[supported][[0, -1]]
    ax.set_title(f"{heads} heads in {n} tosses: shaded from {low:.3f} to {high:.3f}")
