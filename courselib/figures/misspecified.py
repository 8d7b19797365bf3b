"""Wrong models: how they miss the data, what their intervals cover, and how they predict."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from courselib.figures.style import BLUE, GREEN, GREY, INK, ORANGE, RED, SKY
from courselib.figures.widgets import Slider, widget

BIN_WIDTH = 5


def plot_count_fits(ax: Axes, counts: ArrayLike, fits: Mapping[str, Any]) -> Axes:
    """A histogram of counts, under what each of up to three SciPy distributions expects."""
    values = np.asarray(counts)
    edges = np.arange(0, values.max() + BIN_WIDTH + 1, BIN_WIDTH) - 0.5
    ax.stairs(np.histogram(values, edges)[0], edges, fill=True, color=SKY, label="observed")
    middles = (edges[:-1] + edges[1:]) / 2
    styles = [(ORANGE, "s--"), (INK, "o-"), (GREEN, "^:")]
    for (name, fit), (colour, style) in zip(fits.items(), styles, strict=False):
        expected = values.size * np.diff(fit.cdf(edges))
        ax.plot(middles, expected, style, color=colour, ms=4, lw=1.5, label=name)
    ax.set_xlim(edges[0], edges[-1])
    ax.legend(loc="upper right")
    return ax


TRUE_MEAN = 16
INTERVALS_SHOWN = 40


def draw_counts(dispersion: float, n: int, studies: int = 4000) -> NDArray[np.int64]:
    """A row of `n` counts for each study, whose variance is `dispersion` times their mean."""
    rng, shape = np.random.default_rng(12), (studies, n)
    if dispersion < 1:
        return rng.binomial(round(TRUE_MEAN / (1 - dispersion)), 1 - dispersion, shape)
    if dispersion == 1:
        return rng.poisson(TRUE_MEAN, shape)
    return rng.negative_binomial(TRUE_MEAN / (dispersion - 1), 1 / dispersion, shape)


def _plot_coverage(ax: Axes, name: str, estimates: NDArray, errors: NDArray) -> None:
    margins = stats.norm.isf(0.025) * errors
    covers = np.abs(estimates - TRUE_MEAN) <= margins
    rows = np.arange(INTERVALS_SHOWN)
    for chosen, colour, width in [(rows[covers[rows]], BLUE, 1), (rows[~covers[rows]], RED, 2.2)]:
        ends = estimates[chosen] - margins[chosen], estimates[chosen] + margins[chosen]
        ax.hlines(chosen, *ends, color=colour, lw=width)
    ax.axvline(TRUE_MEAN, color=INK, lw=1, ls=":")
    ax.set(xlabel="95% interval for the mean", ylabel="study", yticks=[])
    ax.set_title(f"{name}: {covers.mean():.0%} cover", y=1)


@widget(
    """The same studies, with two kinds of interval. Thick red intervals miss the true mean
    (dotted). The first 40 studies are drawn, and each title counts all 4,000.""",
    columns=2,
    dispersion=Slider("true variance / mean", [0.2, 0.5, 1, 2, 4, 8, 16], start=1),
    n=Slider("sample size n", [5, 10, 30, 146], start=146),
)
def explore_sandwich(left: Axes, right: Axes, *, dispersion: float, n: int) -> None:
    counts = draw_counts(dispersion, n)
    means = counts.mean(axis=1)
    _plot_coverage(left, "Poisson errors", means, np.sqrt(means / n))
    _plot_coverage(right, "Sandwich errors", means, np.sqrt(counts.var(axis=1) / n))
    reach = 5 * np.sqrt(TRUE_MEAN * max(dispersion, 1) / n)
    for ax in (left, right):
        ax.set_xlim(TRUE_MEAN - reach, TRUE_MEAN + reach)
        ax.locator_params(axis="x", nbins=5)


SIZES = range(1, 13)


def true_curve(x: NDArray) -> NDArray:
    """A hump that no polynomial matches exactly."""
    return 3 * np.exp(-4 * (x - 0.2) ** 2)


@cache
def average_logliks(n: int, studies: int = 4000) -> tuple[NDArray, NDArray]:
    """The mean log-likelihood of a fitted polynomial, on its own data and on new data.

    There is an entry for each number of coefficients in `SIZES`. The noise is standard normal, and
    both are measured from the log-likelihood of the true curve.
    """
    x = np.linspace(-1, 1, n)
    half = np.random.default_rng(1974).normal(size=(2, n, studies // 2))
    # With each sample beside its mirror image, the noise that a poor fit magnifies cancels.
    noise, new_noise = np.concatenate([half, -half], axis=2)
    y, new_y = true_curve(x)[:, None] + noise, true_curve(x)[:, None] + new_noise
    basis = np.linalg.qr(np.polynomial.legendre.legvander(x, SIZES[-1] - 1)).Q
    own, new = [], []
    for k in SIZES:
        fitted = basis[:, :k] @ (basis[:, :k].T @ y)
        own.append(np.sum(noise**2 - (y - fitted) ** 2) / (2 * studies))
        new.append(np.sum(new_noise**2 - (new_y - fitted) ** 2) / (2 * studies))
    return np.array(own), np.array(new)


@widget(
    """Left: a polynomial fitted to one sample. Right: its log-likelihood, less the true curve's,
    averaged over 4,000 samples. The gap between old data and new is the number of coefficients.""",
    columns=2,
    k=Slider("coefficients k", SIZES, start=2),
    n=Slider("sample size n", [20, 40, 80], start=20),
)
def explore_overfitting(left: Axes, right: Axes, *, k: int, n: int) -> None:
    x, fine = np.linspace(-1, 1, n), np.linspace(-1, 1, 200)
    y = true_curve(x) + np.random.default_rng(3).normal(size=n)
    left.plot(x, y, "o", color=GREY, ms=3)
    left.plot(fine, true_curve(fine), ":", color=INK, lw=1.5, label="truth")
    left.plot(fine, np.polynomial.Legendre.fit(x, y, k - 1)(fine), color=BLUE, label="fit")
    left.set(xlabel="x", ylabel="y", ylim=(-3.5, 7), xticks=[-1, 0, 1])
    left.legend(loc="upper center", ncols=2)

    own, new = average_logliks(n)
    right.plot(SIZES, own, color=BLUE, label="on its own data")
    right.plot(SIZES, new, "--", color=ORANGE, label="on new data")
    right.plot([k, k], [own[k - 1], new[k - 1]], "o-", color=RED, lw=1, ms=4)
    right.set(
        xlabel="coefficients k", ylabel="log-likelihood", ylim=(new[0] - 4, 8), xticks=SIZES[1::2]
    )
    right.set_title(f"Gap at k = {k}: {own[k - 1] - new[k - 1]:.1f}", y=1)
    right.legend(loc="lower right")
