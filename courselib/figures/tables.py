"""Counts in categories, and the exact behaviour of tests on a 2 x 2 table."""

from collections.abc import Sequence
from functools import cache
from math import comb

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from numpy.typing import ArrayLike, NDArray
from scipy import special, stats

from courselib.figures.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, SKY
from courselib.figures.widgets import Choice, Slider, widget

_LINES = {"G": (BLUE, "-"), "Pearson": (GREEN, "-."), "Fisher": (PURPLE, "--")}


def plot_counts(ax: Axes, labels: Sequence[str], observed: ArrayLike, expected: ArrayLike) -> Axes:
    """Observed counts as bars, crossed by the counts that the null hypothesis expects."""
    places = np.arange(len(labels))
    ax.bar(places, observed, width=0.6, color=SKY, label="observed")
    ax.hlines(expected, places - 0.4, places + 0.4, color=INK, label="expected")
    ax.set_xticks(places, labels)
    ax.set_ylabel("count")
    ax.legend(loc="upper right")
    return ax


def plot_pairs(ax: Axes, labels: Sequence[str], **groups: ArrayLike) -> Axes:
    """Two named groups' values, as bars side by side over each label."""
    places = np.arange(len(labels))
    styles = [(-0.19, BLUE, ""), (0.19, ORANGE, "///")]
    for (name, values), (shift, colour, hatch) in zip(groups.items(), styles, strict=True):
        ax.bar(places + shift, values, 0.38, color=colour, hatch=hatch, ec="white", label=name)
    ax.set_xticks(places, list(labels))
    ax.legend(loc="upper right")
    return ax


def _ways(first: int, second: int, total: int) -> list[int]:
    """In how many ways each count of the first row can come about, with the margins fixed."""
    return [comb(first, a) * comb(second, total - a) for a in range(min(first, total) + 1)]


def plot_fisher(ax: Axes, table: ArrayLike) -> Axes:
    """The chance of each top-left count given the margins; in red, the two-sided p-value."""
    (a, b), (c, d) = np.asarray(table, dtype=int).tolist()
    ways = _ways(a + b, c + d, a + c)
    chances = np.array([way / sum(ways) for way in ways])
    counted = np.array([way <= ways[a] for way in ways])
    counts = np.arange(len(ways))
    ax.bar(counts[~counted], chances[~counted], color=SKY)
    ax.bar(counts[counted], chances[counted], color=RED)
    ax.axhline(chances[a], color=GREY, lw=1, ls=":")
    arrow = {"arrowstyle": "->", "color": INK}
    ax.annotate("observed", (a, chances[a]), (8, 22), textcoords="offset points", arrowprops=arrow)
    ax.set(xlabel="count in the top-left cell", ylabel="chance, given the margins", xticks=counts)
    return ax


@cache
def table_pvalues(test: str, n: int) -> NDArray:
    """The p-value of every outcome of two groups of `n`; entry [a, c] is for a and c successes.

    `test` is "G", "Pearson" or "Fisher". With no successes, or no failures, the p-value is 1.
    """
    a, c = np.indices((n + 1, n + 1))
    if test == "Fisher":
        # Equal groups make the distribution symmetric: the other tail mirrors the smaller count's.
        ways = special.comb(n, np.arange(n + 1))
        chances = np.outer(ways, ways) / special.comb(2 * n, a + c)
        by_total = np.zeros((n + 1, 2 * n + 1))
        by_total[a, a + c] = chances
        return np.minimum(2 * by_total.cumsum(axis=0)[np.minimum(a, c), a + c], 1)
    observed = np.array([a, c, n - a, n - c])
    expected = np.array([a + c, a + c, 2 * n - a - c, 2 * n - a - c]) / 2
    if test == "G":
        terms = 2 * special.rel_entr(observed, expected)
    else:
        terms = (observed - expected) ** 2 / np.where(expected > 0, expected, 1)
    return stats.chi2.sf(terms.sum(axis=0), 1)


def rejection_chance(test: str, n: int, first: ArrayLike, second: ArrayLike) -> NDArray:
    """The exact chance of rejecting at 5%, for each pair of success chances in the two groups."""
    successes = np.arange(n + 1)
    rows, columns = (
        stats.binom.pmf(successes, n, np.asarray(p)[..., None]) for p in (first, second)
    )
    return np.sum(rows @ (table_pvalues(test, n) <= 0.05) * columns, axis=-1)


@widget(
    """Left: how often each test rejects a true null hypothesis at the 5% level, summed exactly
    over all tables. Right: the tables that the chosen test rejects, in red.""",
    columns=2,
    n=Slider("size of each group", [3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100], start=5),
    test=Choice("test on the right", list(_LINES), start="Fisher"),
)
def explore_table_tests(left: Axes, right: Axes, *, n: int, test: str) -> None:
    chances = np.linspace(0, 1, 101)
    left.axhline(0.05, color=GREY, lw=1, ls=":")
    for name, (colour, style) in _LINES.items():
        size = rejection_chance(name, n, chances, chances)
        left.plot(chances, size, style, color=colour, label=name)
    left.set(xlabel="success chance in both groups", ylabel="chance of rejecting", ylim=(0, 0.16))
    left.legend(loc="upper center", ncols=3, columnspacing=1, handlelength=1.8)

    rejected = table_pvalues(test, n) <= 0.05
    edges = np.arange(n + 2) - 0.5
    colours = np.where(rejected[..., None], to_rgb(RED), to_rgb("#E4E4E4"))
    right.pcolormesh(edges, edges, colours, edgecolors="white" if n <= 20 else "none", lw=0.5)
    right.set(xlabel="successes in group 1", ylabel="successes in group 2", aspect="equal")
    right.locator_params(integer=True, nbins=5)
    right.set_title(f"{test} rejects {rejected.sum()} of {rejected.size}")
