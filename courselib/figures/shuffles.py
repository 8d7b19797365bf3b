"""Permutation tests: the groups, the shuffled statistics, and what the test assumes."""

from collections.abc import Mapping
from functools import cache

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from courselib import datasets, permutation_test
from courselib.figures.style import BLUE, GREY, INK, ORANGE, RED, SKY
from courselib.figures.widgets import Choice, Slider, widget


def plot_groups(ax: Axes, groups: Mapping[str, ArrayLike], marked: ArrayLike | None = None) -> Axes:
    """A row of dots for each of two groups, with a bar at its mean.

    `marked` says which of the pooled values are orange squares; by default, the second group.
    """
    first, second = (np.asarray(values) for values in groups.values())
    pooled = np.concatenate([first, second])
    rows = np.repeat([1, 0], [first.size, second.size])
    squares = rows == 0 if marked is None else np.asarray(marked)
    heights = rows + np.random.default_rng(0).uniform(-0.2, 0.2, pooled.size)
    ax.plot(pooled[~squares], heights[~squares], "o", color=BLUE, ms=5, alpha=0.75)
    ax.plot(pooled[squares], heights[squares], "s", color=ORANGE, ms=5, alpha=0.75)
    ax.vlines([first.mean(), second.mean()], [0.65, -0.35], [1.35, 0.35], color=INK)
    ax.set_yticks([1, 0], list(groups))
    ax.set_ylim(-0.6, 1.6)
    return ax


def plot_shuffled(ax: Axes, statistics: ArrayLike, observed: float, edges: ArrayLike) -> Axes:
    """A histogram of signed statistics, red where they are as far from zero as `observed`."""
    values, edges = np.asarray(statistics), np.asarray(edges)
    extreme = np.abs(values) >= abs(observed)
    ax.stairs(np.histogram(values, edges)[0], edges, fill=True, color=SKY)
    ax.stairs(np.histogram(values[extreme], edges)[0], edges, fill=True, color=RED)
    ax.axvline(observed, color=INK, lw=1.2)
    ax.axvline(-observed, color=INK, lw=1, ls=":")
    ax.set(xlabel="difference in means", ylabel="number of splits")
    return ax


def _memberships(rng: np.random.Generator, m: int, n: int, shuffles: int) -> NDArray:
    """Rows of 1 for the first group and 0 for the second: the real split, then shuffled ones."""
    rows = np.tile(np.repeat([1.0, 0.0], [m, n]), (shuffles + 1, 1))
    rows[1:] = rng.permuted(rows[1:], axis=1)
    return rows


def control_and_treated() -> list[NDArray]:
    """The dried weights of the control plants, and of those given the second treatment."""
    plants = datasets.plant_growth()
    return [plants.weight[plants.group == name] for name in ("ctrl", "trt2")]


@cache
def _exact_plant_pvalue() -> float:
    control, treated = control_and_treated()
    return permutation_test(control, treated, method="exact").pvalue


def plant_differences(shuffles: int, seed: int) -> NDArray:
    """Control minus second treatment in the plant data: as observed, then after each shuffle."""
    pooled = np.concatenate(control_and_treated())
    signs = 2 * _memberships(np.random.default_rng(seed), 10, 10, shuffles) - 1
    # Whole hundredths add up exactly, so no tie is lost.
    return signs @ np.round(100 * pooled) / 1000


@widget(
    """Random shuffles of the plant data. The estimate wanders, and takes thousands of shuffles to
    settle on the exact p-value. Without the +1 it is zero until an extreme shuffle turns up.""",
    columns=2,
    shuffles=Slider("shuffles B", [9, 19, 49, 99, 199, 499, 999, 1999, 4999, 9999], start=199),
    seed=Slider("seed", range(1, 21), start=1),
)
def explore_shuffles(left: Axes, right: Axes, *, shuffles: int, seed: int) -> None:
    differences = plant_differences(shuffles, seed)
    observed, shuffled = differences[0], differences[1:]
    # These bins have edges just inside the observed difference, so that none is partly red.
    plot_shuffled(left, shuffled, observed, np.arange(-899, 900, 58) / 1000)
    hits = np.cumsum(np.abs(shuffled) >= abs(observed))
    done = np.arange(1, shuffles + 1)
    left.set_title(f"b = {hits[-1]} of B = {shuffles}")
    left.locator_params(axis="y", integer=True)
    right.axhline(_exact_plant_pvalue(), color=GREY, lw=1, ls=":", label="exact")
    right.plot(done, hits / done, "--", color=ORANGE, lw=1.5, label="b / B")
    right.plot(done, (hits + 1) / (done + 1), color=BLUE, lw=1.5, label="(b + 1) / (B + 1)")
    right.set(xlabel="shuffles so far", ylabel="p-value", ylim=(-0.01, 0.25))
    right.set_title(f"p-value {(hits[-1] + 1) / (shuffles + 1):.4f}")
    right.legend(loc="upper right")


STATISTICS = ["difference in means", "Welch's t"]


def equal_mean_pvalues(
    m: int, n: int, spread: float, statistic: str = STATISTICS[0], studies: int = 2000
) -> NDArray:
    """Permutation p-values of `studies` pairs of normal samples with the same mean.

    The first sample has size `m` and standard deviation `spread`, the second `n` and 1.
    """
    rng = np.random.default_rng(10)
    pooled = rng.normal(size=(m + n, studies)) * np.repeat([spread, 1], [m, n])[:, None]
    # The studies share their shuffles, which turns all the sums into one matrix product.
    in_first = _memberships(rng, m, n, 399)
    sums = in_first @ pooled
    first, second = sums / m, (pooled.sum(axis=0) - sums) / n
    squares = (first - second) ** 2
    if statistic == "Welch's t":
        sums = in_first @ pooled**2
        rest = (pooled**2).sum(axis=0) - sums
        squares /= (sums / m - first**2) / (m - 1) + (rest / n - second**2) / (n - 1)
    return np.mean(squares >= squares[0], axis=0)


@widget(
    """P-values from 2,000 studies of 50 subjects in which the two means are equal. A valid test
    of equal means would give a flat histogram, with 5% in the red bar.""",
    m=Slider("size of group 1 (of 50)", [5, 10, 15, 20, 25, 30, 35, 40, 45], start=10),
    spread=Slider("sd of group 1 (group 2: 1)", [1, 1.5, 2, 3, 4], start=4),
    statistic=Choice("statistic", STATISTICS, start=STATISTICS[0]),
)
def explore_exchangeability(ax: Axes, *, m: int, spread: float, statistic: str) -> None:
    pvalues = equal_mean_pvalues(m, 50 - m, spread, statistic)
    edges = np.arange(21) / 20
    # Bins are closed on the right, because a p-value of exactly 0.05 rejects.
    shares = np.bincount(np.searchsorted(edges, pvalues) - 1, minlength=20) / pvalues.size
    ax.stairs(shares, edges, fill=True, color=SKY)
    ax.stairs(shares[:1], edges[:2], fill=True, color=RED)
    ax.axhline(0.05, color=GREY, lw=1, ls=":")
    ax.set(xlabel="p-value", ylabel="share of studies", xlim=(0, 1), ylim=(0, 0.45))
    ax.set_title(f"Groups of {m} and {50 - m}: {shares[0]:.1%} of studies reject")
