"""Choosing a test: the decision chart, and many analyses of one data set side by side."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from courselib import datasets
from courselib.figures.shuffles import plot_groups
from courselib.figures.style import BLUE, GREEN, GREY, INK, ORANGE, RED
from courselib.figures.widgets import Slider, widget


@dataclass(frozen=True)
class Box:
    """A box of the chart: a question with a box for each answer, or a test to use."""

    text: str
    answers: tuple[tuple[str, "Box"], ...] = ()


def _ask(question: str, **answers: Box) -> Box:
    return Box(question, tuple(answers.items()))


CHART = {
    "Measurements\nin two groups": _ask(
        "Are they\npaired?",
        yes=Box("Test the differences:\nflip their signs (10.7)"),
        no=_ask(
            "Similar\nspreads?",
            no=Box("Welch's t (7.8), or shuffle\nwith it as statistic (10.7)"),
            yes=_ask(
                "Near normal,\nor large groups?",
                yes=Box("Pooled t-test (7.8)"),
                no=Box("Permutation test (10.2)"),
            ),
        ),
    ),
    "Counts in\ncategories": _ask(
        "All expected\ncounts 5 or more?",
        yes=Box("G or Pearson test\n(9.1 to 9.4)"),
        no=_ask(
            "A 2 × 2\ntable?",
            yes=Box("Fisher's exact test (9.6)"),
            no=_ask(
                "Only two\ncells?",
                yes=Box("Binomial test (5.7)"),
                no=Box("Simulate the null\ndistribution of G (8.8)"),
            ),
        ),
    ),
    "Any other model,\nsuch as a\nregression": _ask(
        "Is an exact\ntest known?",
        yes=Box("Use it, such as F in\nlinear regression (9.8)"),
        no=_ask(
            "Regular, with\nplenty of data?",
            no=Box("Simulate the null\ndistribution of Λ (8.8)"),
            yes=_ask(
                "Which models\ncan you fit?",
                both=Box("Likelihood-ratio test,\nprofile interval (8.2, 8.6)"),
                full=Box("Wald test (6.2)"),
                null=Box("Score test (8.7)"),
            ),
        ),
    ),
}

# The chart's columns: the kind of data, three questions deep, then the tests.
_CENTRES = (8, 26.5, 44.5, 63, 88.5)
_WIDTHS = (15, 16, 14, 14.5, 21.5)


def _box(ax: Axes, column: int, row: float, text: str, colour: str) -> None:
    centre, width = _CENTRES[column], _WIDTHS[column]
    height = 0.76 if text.count("\n") < 2 else 1.05
    corner = (centre - width / 2, row - height / 2)
    shape = FancyBboxPatch(corner, width, height, "round,pad=0,rounding_size=0.8")
    shape.set(facecolor=(colour, 0.13), edgecolor=colour, mutation_aspect=0.15)
    ax.add_patch(shape)
    ax.text(centre, row, text, ha="center", va="center", fontsize=8)


def _arrow(ax: Axes, start: tuple[float, float], column: int, row: float, answer: str) -> None:
    end = (_CENTRES[column] - _WIDTHS[column] / 2, row)
    bend = "arc3" if start[1] == row else "angle,angleA=90,angleB=0"
    style = {"arrowstyle": "-|>", "color": GREY, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", end, start, arrowprops=style | {"connectionstyle": bend})
    ax.text(start[0] + 0.6, row - 0.05, answer, va="bottom", fontsize=8.5, style="italic")


def _draw_branch(ax: Axes, box: Box, column: int, row: int) -> int:
    """Draw `box` and all that follows it, from `row` down. Returns the next free row."""
    if not box.answers:
        _box(ax, -1, row, box.text, GREEN)
        return row + 1
    _box(ax, column, row, box.text, ORANGE)
    start = (_CENTRES[column] + _WIDTHS[column] / 2, float(row))
    below = (_CENTRES[column], row + 0.38)
    for answer, following in box.answers:
        _arrow(ax, start, column + 1 if following.answers else -1, row, answer)
        row, start = _draw_branch(ax, following, column + 1, row), below
    return row


def plot_decision_chart(ax: Axes, part: int | None = None) -> Axes:
    """From the kind of data, through a few questions, to a test and the section that teaches it.

    `part`, counted from 0, draws the branch for one kind of data alone.
    """
    branches = list(CHART.items())
    row = 0
    for kind, box in branches if part is None else [branches[part]]:
        if row:
            ax.axhline(row - 0.5, color=GREY, lw=0.5, ls=":")
        _box(ax, 0, row + 0.15 * (kind.count("\n") > 1), kind, BLUE)
        _arrow(ax, (_CENTRES[0] + _WIDTHS[0] / 2, row), 1, row, "")
        row = _draw_branch(ax, box, 1, row)
    ax.set(xlim=(0, 100), ylim=(row - 0.5, -0.5))
    ax.set_axis_off()
    return ax


def plot_pvalues(ax: Axes, families: Mapping[str, Mapping[str, float]]) -> Axes:
    """Named p-values on a log scale, one colour and marker for each of up to three families."""
    names: list[str] = []
    styles = [(BLUE, "o"), (ORANGE, "s"), (GREEN, "D")]
    for (family, pvalues), (colour, marker) in zip(families.items(), styles, strict=False):
        rows = len(names) + np.arange(len(pvalues))
        ax.plot(list(pvalues.values()), rows, marker, color=colour, label=family)
        names += pvalues
    ax.axvline(0.05, color=GREY, lw=1, ls=":")
    ax.set(xscale="log", xlabel="p-value (log scale)", ylim=(len(names) - 0.5, -0.5))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set_yticks(range(len(names)), names)
    ax.grid(axis="y", color=GREY, alpha=0.15)
    ax.legend(loc="upper left", frameon=True, framealpha=1)
    return ax


CUTOFFS = np.arange(2000, 4001, 50)


def cutoff_pvalues(values: ArrayLike, in_group: ArrayLike, cutoffs: ArrayLike = CUTOFFS) -> NDArray:
    """Pearson's p-value for the table of group by `values < cutoff`, at each cut-off.

    `in_group` holds 0 or 1 for each value, or many rows of such labels.
    """
    below = np.asarray(values)[:, None] < np.asarray(cutoffs)
    labels = np.asarray(in_group, dtype=float)
    # In a 2 x 2 table, Pearson's statistic is n times the squared correlation of the two labels.
    correlation = stats.zscore(labels, axis=-1) @ stats.zscore(below.astype(float)) / len(below)
    return 2 * stats.norm.sf(np.sqrt(len(below)) * np.abs(correlation))


@widget(
    """The same babies, with "low" defined by different cut-offs. The verdict at the 5% level
    (dotted) depends on where the line is drawn.""",
    columns=2,
    cutoff=Slider("low means under (grams)", CUTOFFS, start=2500),
    labels=Slider("shuffle (0: real labels)", range(21), start=0),
)
def explore_cutoff(left: Axes, right: Axes, *, cutoff: int, labels: int) -> None:
    births = datasets.birthwt()
    smoke = np.random.default_rng(labels).permutation(births.smoke) if labels else births.smoke
    groups = {"no": births.bwt[smoke == 0], "yes": births.bwt[smoke == 1]}
    plot_groups(left, groups).axvline(cutoff, color=RED, lw=1.5)
    no, yes = (np.mean(weights < cutoff) for weights in groups.values())
    left.set(xlabel="birth weight (g)", ylabel="smoker", title=f"Low: {no:.0%} against {yes:.0%}")

    pvalues = cutoff_pvalues(births.bwt, smoke)
    chosen = pvalues[np.searchsorted(CUTOFFS, cutoff)]
    right.axhline(0.05, color=GREY, lw=1, ls=":")
    right.plot(CUTOFFS, pvalues, color=INK, lw=1.2)
    right.plot(cutoff, chosen, "o", color=RED)
    right.set(xlabel="cut-off (g)", ylabel="p-value", yscale="log")
    right.set_ylim(min(0.001, pvalues.min() / 2), 1.2)
    right.yaxis.set_major_formatter("{x:g}")
    right.minorticks_off()
    right.set_title(f"Pearson's p-value: {chosen:.2g}")
