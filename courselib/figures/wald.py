"""The Wald test: its tail areas, its parabola, and where it fails (lecture 6)."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray
from scipy import special, stats

from courselib.figures.style import BLUE, GREY, INK, ORANGE, PURPLE, RED
from courselib.figures.widgets import Slider, widget
from courselib.inference import Fit


def drop(k: ArrayLike, n: int, p: ArrayLike) -> NDArray:
    """How far below its peak the log-likelihood of k successes in n trials is at p."""
    k, p = np.asarray(k), np.asarray(p)
    return special.rel_entr(k, n * p) + special.rel_entr(n - k, n * (1 - p))


def wald_statistic(k: ArrayLike, n: int, p0: ArrayLike, *, log_odds: bool = False) -> NDArray:
    """W for 0 < k < n successes against p0, worked out on the scale of p or of the log-odds."""
    estimate = np.asarray(k) / n
    variance = estimate * (1 - estimate)
    if log_odds:
        return n * variance * (special.logit(estimate) - special.logit(p0)) ** 2
    return n * (estimate - p0) ** 2 / variance


def exact_size(n: int, p0: float) -> float:
    """The size of the 5% Wald test on p, if a zero standard error counts as a rejection."""
    k = np.arange(1, n)
    kept = k[wald_statistic(k, n, p0) < special.chdtri(1, 0.05)]
    return float(1 - stats.binom.pmf(kept, n, p0).sum())


def plot_normal_tails(ax: Axes, z: float) -> Axes:
    """The standard normal density, shaded beyond ±z."""
    reach = max(3.5, abs(z) + 1)
    x, tail = np.linspace(-reach, reach, 401), np.linspace(abs(z), reach, 200)
    ax.plot(x, stats.norm.pdf(x), color=INK, linewidth=1.5)
    for side in (-1, 1):
        ax.fill_between(side * tail, stats.norm.pdf(tail), color=RED, alpha=0.5, linewidth=0)
    ax.set(xlabel="z", ylabel="standard normal density", ylim=(0, None))
    ax.set_title(f"Beyond ±{abs(z):.3f}: area {2 * stats.norm.sf(abs(z)):.3f}")
    return ax


def plot_chi_square_tail(ax: Axes, w: float) -> Axes:
    """The chi-square density with one degree of freedom, shaded beyond w."""
    reach = max(6, w + 2)
    x, tail = np.linspace(0.01, reach, 600), np.linspace(max(w, 0.01), reach, 400)
    ax.plot(x, stats.chi2.pdf(x, 1), color=INK, linewidth=1.5)
    ax.fill_between(tail, stats.chi2.pdf(tail, 1), color=RED, alpha=0.5, linewidth=0)
    ax.set(xlabel="W = z²", ylabel="chi-square density, 1 df", xlim=(0, reach), ylim=(0, 1.2))
    ax.set_title(f"Beyond {w:.3f}: area {stats.chi2.sf(w, 1):.3f}")
    return ax


def plot_parabola(
    ax: Axes, k: int, n: int, p0: float, *, log_odds: bool = False, span: tuple[float, float]
) -> Axes:
    """The Bernoulli log-likelihood and the Wald test's parabola, for p within `span`."""
    to_scale: Callable[..., Any] = special.logit if log_odds else np.asarray
    x = np.linspace(to_scale(span[0]), to_scale(span[1]), 400)
    p = special.expit(x) if log_odds else x
    real, fitted = drop(k, n, p0), wald_statistic(k, n, p0, log_odds=log_odds) / 2
    parabola = -wald_statistic(k, n, p, log_odds=log_odds) / 2
    ax.plot(x, -drop(k, n, p), color=BLUE, label=f"log-likelihood: drop {real:.2f}")
    ax.plot(x, parabola, "--", color=ORANGE, label=f"parabola: drop {fitted:.2f}")
    depth = 1.15 * max(float(real), float(fitted), 4.0)
    ax.axvline(float(to_scale(p0)), ymax=1 / 1.3, color=GREY, linewidth=1)
    ax.text(float(to_scale(p0)), 0.01, " null", color=GREY, transform=ax.get_xaxis_transform())
    ax.plot(to_scale(p0), -real, "o", color=BLUE)
    ax.plot(to_scale(p0), -fitted, "s", color=ORANGE, markerfacecolor="none", markersize=8)
    ax.plot(to_scale(k / n), 0, "*", color=RED, markersize=11)
    ax.set(xlabel="log-odds η" if log_odds else "p", ylabel="height relative to the peak")
    ax.set(xlim=(x[0], x[-1]), ylim=(-depth, 0.3 * depth))
    ax.legend(loc="upper left", borderaxespad=0.1)
    return ax


def plot_joint_region(ax: Axes, fit: Fit, null: Mapping[str, float]) -> Axes:
    """For a fit of two parameters: the 95% Wald ellipse, the two 95% intervals and a null."""
    across, up = fit.free
    estimate = np.array([fit.params[across], fit.params[up]])
    angle = np.linspace(0, 2 * np.pi, 200)
    circle = np.sqrt(stats.chi2.isf(0.05, 2)) * np.array([np.cos(angle), np.sin(angle)])
    x, y = estimate[:, None] + np.linalg.cholesky(fit.cov) @ circle
    ax.fill(x, y, color=ORANGE, alpha=0.15, linewidth=0)
    ax.plot(x, y, color=ORANGE, label="joint test: W at its 5% cut")
    (x0, x1), (y0, y1) = fit.wald_interval(across), fit.wald_interval(up)
    corners = [x0, x1, x1, x0, x0], [y0, y0, y1, y1, y0]
    ax.plot(*corners, "--", color=GREY, linewidth=1.3, label="single tests: z = ±1.96")
    ax.plot(*estimate, "*", color=RED, markersize=12, label="MLE")
    ax.plot(null[across], null[up], "X", color=INK, markersize=9, label="the claim")
    ax.set(xlabel=across, ylabel=up)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def plot_sizes(ax: Axes, sample_sizes: Sequence[int], nulls: tuple[float, float]) -> Axes:
    """The exact size of the 5% Wald test against n, for two null values of p."""
    for p0, colour, width in zip(nulls, (ORANGE, PURPLE), (1.8, 0.9), strict=True):
        sizes = [exact_size(n, p0) for n in sample_sizes]
        ax.plot(sample_sizes, sizes, color=colour, linewidth=width, label=f"null p = {p0:g}")
    ax.axhline(0.05, color=INK, linestyle="--", linewidth=1, label="promised level")
    ax.set(xlabel="number of trials n", ylabel="chance of a false alarm", ylim=(0, None))
    ax.legend(loc="upper right")
    return ax


def plot_coverage(ax: Axes, n: int, lows: NDArray, highs: NDArray) -> Axes:
    """The exact coverage, against p, of a method that gives these ends for k = 0, 1, ..., n."""
    p = np.linspace(0.001, 0.999, 999)[:, None]
    covers = (lows <= p) & (p <= highs)
    coverage = np.sum(stats.binom.pmf(np.arange(n + 1), n, p) * covers, axis=1)
    ax.plot(p, coverage, color=BLUE, linewidth=1.1)
    ax.axhline(0.95, color=INK, linestyle="--", linewidth=1)
    ax.set(xlabel="true p", ylabel="coverage", xlim=(0, 1), ylim=(0.7, 1))
    return ax


def plot_hauck_donner(ax: Axes, n: int) -> Axes:
    """The log-odds Wald statistic against p = 1/2, and twice the real drop, as successes mount."""
    k = np.arange(n // 2, n)
    statistic = wald_statistic(k, n, 0.5, log_odds=True)
    ax.plot(k, 2 * drop(k, n, 0.5), color=BLUE, label="twice the log-likelihood's drop")
    ax.plot(k, statistic, "--", color=ORANGE, label="W on the log-odds scale")
    turn = k[statistic.argmax()]
    ax.plot(turn, statistic.max(), "o", color=ORANGE, label=f"W is largest at {turn} successes")
    ax.set(xlabel=f"successes in {n} trials", ylabel="statistic against p = 1/2", ylim=(0, None))
    ax.legend(loc="upper left")
    return ax


@widget(
    "One log-likelihood on two scales, with the parabola that the Wald test fits at the peak "
    "(star). W is twice the parabola's drop at the null.",
    columns=2,
    height=3.6,
    # Few enough counts that a deck has a frame for each: W first falls between 23 and 24.
    k=Slider("successes in 25 trials", [1, 2, 5, 10, 15, 20, 21, 22, 23, 24], start=20),
    p0=Slider("null value of p", np.linspace(0.1, 0.9, 9), start=0.5),
)
def explore_scales(left: Axes, right: Axes, *, k: int, p0: float) -> None:
    low, high = special.expit(np.sort(special.logit([k / 25, p0])) + np.array([-2, 2]))
    plot_parabola(left, k, 25, p0, span=(0.001, 0.999))
    plot_parabola(right, k, 25, p0, log_odds=True, span=(low, high))
    # One vertical scale, so that equal drops look equal.
    deeper = min(left.get_ylim(), right.get_ylim())
    for ax, log_odds, name in [(left, False, "p"), (right, True, "the log-odds")]:
        ax.set_ylim(deeper)
        ax.set_title(f"Testing {name}: W = {wald_statistic(k, 25, p0, log_odds=log_odds):.1f}")
