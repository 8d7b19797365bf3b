"""Errors, size and power of the exact binomial test (lecture 5)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from courselib.figures.style import BLUE, GREEN, GREY, INK, ORANGE, RED, SKY
from courselib.figures.widgets import Slider, widget

_P = np.linspace(0, 1, 201)
_LINES = [(ORANGE, "--"), (BLUE, "-"), (GREEN, "-.")]
_RIGHT: dict[str, Any] = {"facecolor": SKY, "edgecolor": "white", "linewidth": 0}
_WRONG: dict[str, Any] = {"facecolor": RED, "edgecolor": "white", "linewidth": 0, "hatch": "////"}


def critical_value(n: ArrayLike, level: float) -> NDArray[np.int64]:
    """The lowest cut c with P(K ≥ c) ≤ level when p = 1/2; n + 1 if no count is rare enough."""
    return np.asarray(stats.binom.isf(level, n, 0.5), dtype=np.int64) + 1


def chance_of_rejecting(p: ArrayLike, cut: ArrayLike, n: ArrayLike) -> NDArray[np.float64]:
    """P(K ≥ cut) for a binomial count K."""
    return stats.binom.sf(np.asarray(cut) - 1, n, p)


def _bars(ax: Axes, counts: NDArray, heights: NDArray, floor: float, style: dict) -> None:
    """Bars with gaps between them, as one artist: `Axes.bar` is too slow for a slider."""
    if len(counts):
        edges = np.column_stack([counts - 0.43, counts + 0.43]).ravel()
        tops = floor + np.column_stack([heights, np.zeros(len(counts))]).ravel()[:-1]
        ax.stairs(tops, edges, baseline=floor, fill=True, **style)


def plot_two_worlds(ax: Axes, n: int, cut: int, p: float) -> Axes:
    """The test "reject if K ≥ cut" when the chance of a win is 1/2 (above) and `p` (below)."""
    counts = np.arange(n + 1)
    null, other = stats.binom.pmf(counts, n, 0.5), stats.binom.pmf(counts, n, p)
    row = 1.45 * max(null.max(), other.max())
    for floor, chances, (kept, rejected), names in [
        (row, null, (_RIGHT, _WRONG), ("right", "type I error")),
        (0.0, other, (_WRONG, _RIGHT), ("type II error", "right (power)")),
    ]:
        _bars(ax, counts[:cut], chances[:cut], floor, kept)
        _bars(ax, counts[cut:], chances[cut:], floor, rejected)
        ax.axhline(floor, color=GREY, linewidth=0.8)
        place = (cut - 0.5, floor + 0.8 * row)
        _flank(ax, place, f"{names[0]}: {chances[:cut].sum():.3f}", side=-1)
        _flank(ax, place, f"{names[1]}: {chances[cut:].sum():.3f}", side=1)
    ax.axvline(cut - 0.5, color=INK, linewidth=1.5)
    _flank(ax, (cut - 0.5, 2.05 * row), "← do not reject", side=-1, weight="bold")
    _flank(ax, (cut - 0.5, 2.05 * row), f"reject: K ≥ {cut} →", side=1, weight="bold")
    ax.set(xlim=(-0.7, max(n + 0.7, 1.32 * cut)), ylim=(0, 2.2 * row))
    ax.set(xlabel=f"wins K in {n} pairs", ylabel="probability")
    ax.set_xticks([k for k in MaxNLocator(16, integer=True).tick_values(0, n) if k <= n])
    ax.set_yticks([])
    for floor, world in [(row, "H₀ true\np = 0.5"), (0, f"H₀ false\np = {p:g}")]:
        ax.text(0.015, floor + 0.45 * row, world, weight="bold", transform=ax.get_yaxis_transform())
    keys = [Patch(label="right decision", **_RIGHT), Patch(label="wrong decision", **_WRONG)]
    ax.legend(handles=keys, loc="upper left")
    return ax


def _flank(
    ax: Axes, place: tuple[float, float], text: str, side: int, weight: str = "normal"
) -> None:
    align = "left" if side > 0 else "right"
    ax.annotate(text, place, (6 * side, 0), textcoords="offset points", ha=align, weight=weight)


def _label_power_axes(ax: Axes) -> None:
    ax.set(xlabel="true chance of a win, p", ylabel="chance of rejecting, β(p)")
    ax.set(xlim=(0, 1), ylim=(-0.02, 1.02))


def plot_power_functions(ax: Axes, n: int, cuts: Sequence[int]) -> Axes:
    """The power functions of up to three one-sided tests, over the shaded null p ≤ 1/2."""
    ax.axvspan(0, 0.5, color=GREY, alpha=0.15, linewidth=0, label="the null, p ≤ 1/2")
    lines = _LINES[1:2] if len(cuts) == 1 else _LINES[: len(cuts)]
    for cut, (colour, dashes) in zip(cuts, lines, strict=True):
        label = f"K ≥ {cut}"
        ax.plot(_P, chance_of_rejecting(_P, cut, n), dashes, color=colour, label=label)
    _label_power_axes(ax)
    ax.legend(loc="upper left")
    return ax


def plot_two_sided_power(ax: Axes, n: int, cut: int) -> Axes:
    """The power function of the test that rejects when the wins or the losses reach `cut`."""
    chance = chance_of_rejecting(_P, cut, n) + chance_of_rejecting(1 - _P, cut, n)
    ax.vlines(0.5, 0, 0.75, color=GREY, alpha=0.5, linewidth=3, label="the null, p = 1/2")
    ax.plot(_P, chance, color=BLUE, label=f"K ≤ {n - cut} or K ≥ {cut}")
    _label_power_axes(ax)
    ax.legend(loc="upper center")
    return ax


def plot_pvalue(ax: Axes, k: int, n: int) -> Axes:
    """The distribution of the wins when p = 1/2, with the tail from the observed k upwards."""
    counts = np.arange(n + 1)
    chances = stats.binom.pmf(counts, n, 0.5)
    ax.bar(counts[:k], chances[:k], color=SKY)
    label = f"at least as extreme as {k}:\ntotal {chances[k:].sum():.4f}"
    ax.bar(counts[k:], chances[k:], color=RED, label=label)
    ax.set(xlabel=f"wins K in {n} pairs", ylabel="probability if p = 1/2", xticks=counts)
    arrow = {"arrowstyle": "->", "color": INK}
    note_at = (k, chances[k] + 0.3 * chances.max())
    ax.annotate("observed", (k, chances[k]), note_at, ha="center", arrowprops=arrow)
    ax.legend(loc="upper right")
    return ax


def plot_two_sided_pvalue(ax: Axes, k: int, n: int, p0: float) -> Axes:
    """The null distribution of a count, marking each outcome no more probable than k."""
    counts = np.arange(n + 1)
    chances = stats.binom.pmf(counts, n, p0)
    extreme = chances <= chances[k] * (1 + 1e-7)  # Rounding must not break a tie.
    ax.bar(counts[~extreme], chances[~extreme], **_RIGHT)
    label = f"no more probable than {k}: total {chances[extreme].sum():.3f}"
    ax.bar(counts[extreme], chances[extreme], label=label, **_WRONG)
    ax.axhline(chances[k], color=INK, linestyle=":", linewidth=1, label=f"the probability of {k}")
    ax.set(xlabel=f"count K out of {n}", ylabel=f"probability if p = {p0:g}", xlim=(-0.7, n + 0.7))
    ax.xaxis.set_major_locator(MaxNLocator(16, integer=True))
    ax.legend(loc="upper right")
    return ax


def plot_small_pvalues(ax: Axes, n: int, p: float) -> Axes:
    """The chance that the p-value is at most α, against α, at the null's edge and at `p`."""
    cuts = np.arange(n + 1, -1, -1)
    pvalues = chance_of_rejecting(0.5, cuts, n)
    ax.plot([0, 1], [0, 1], ":", color=GREY, linewidth=1.2, label="chance = α")
    for truth, world, (colour, dashes) in [(p, "false", _LINES[0]), (0.5, "true", _LINES[1])]:
        chance, label = chance_of_rejecting(truth, cuts, n), f"H₀ {world}, p = {truth:g}"
        ax.step(pvalues, chance, dashes, where="post", color=colour, label=label)
    ax.set(xlabel="level α", ylabel="chance that the p-value ≤ α")
    ax.legend(loc="lower right")
    return ax


def plot_sizes(ax: Axes, sample_sizes: Sequence[int], level: float) -> Axes:
    """The size of the most powerful cut of the given level, against the number of pairs."""
    n = np.asarray(sample_sizes)
    sizes = chance_of_rejecting(0.5, critical_value(n, level), n)
    ax.plot(n, sizes, "o-", color=BLUE, linewidth=0.6, markersize=3.5, label="size")
    ax.axhline(level, color=GREY, linestyle="--", linewidth=1.2, label=f"level {level:g}")
    ax.set(xlabel="number of pairs n", ylabel="chance of a false alarm")
    ax.legend(loc="lower right")
    return ax


def plot_power_against_n(
    ax: Axes, sample_sizes: Sequence[int], truths: Sequence[float], target: float
) -> Axes:
    """The power of the test of level 0.05 at up to three true values of p."""
    n = np.asarray(sample_sizes)
    cuts = critical_value(n, 0.05)
    for p, (colour, _) in zip(truths, _LINES[: len(truths)], strict=True):
        power = chance_of_rejecting(p, cuts, n)
        label = f"p = {p:g}"
        if (power >= target).any():
            first = np.argmax(power >= target)
            ax.plot(n[first], power[first], "o", color=colour, markeredgecolor=INK)
            label += f": target first met at n = {n[first]}"
        ax.plot(n, power, color=colour, linewidth=1.3, label=label, zorder=1)
    ax.axhline(target, color=GREY, linestyle="--", linewidth=1.2, label=f"target {target:g}")
    ax.set(xlabel="number of pairs n", ylabel="power", ylim=(0, 1.02))
    ax.legend(loc="lower right")
    return ax


@widget(
    "The distribution of the wins when the null is true (above) and false (below), with the wrong "
    "decisions hatched. The level fixes the cut, and the cut fixes both errors.",
    height=4.2,
    level=Slider("level α", [0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2], start=0.05, keep=[0.01]),
    n=Slider(
        "number of pairs n", [5, 10, 15, 20, 25, 30, 40, 60, 80, 100], start=15, keep=[25, 40]
    ),
    p=Slider("true p if H₀ is false", np.linspace(0.55, 0.95, 9), start=0.8),
)
def explore_errors(ax: Axes, *, level: float, n: int, p: float) -> None:
    cut = int(critical_value(n, level))
    plot_two_worlds(ax, n, cut, p)
    verdict = "too few pairs ever to reject" if cut > n else f"the lowest cut allowed is {cut}"
    ax.set_title(f"At level {level:g}, {verdict}")
