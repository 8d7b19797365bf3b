"""The null distribution of the likelihood-ratio statistic, beside the chi-square of Wilks."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from courselib.figures.style import BLUE, GREY, ORANGE, RED, SKY
from courselib.figures.widgets import Choice, Slider, widget

LARGEST_SHOWN = 10.0
STATISTIC = "likelihood-ratio statistic Λ"


def chi2_name(df: int) -> str:
    return f"χ² with {df} df"


def plot_null_histogram(ax: Axes, statistics: ArrayLike, df: int | None = None) -> Axes:
    """The share of `statistics` in each bin and, given `df`, the share that Wilks predicts."""
    values = np.asarray(statistics)
    edges = np.linspace(0, LARGEST_SHOWN, 21)
    shares = np.histogram(values, edges)[0] / values.size
    ax.stairs(shares, edges, fill=True, color=SKY, label="simulated")
    if df is not None:
        # Bin by bin, because the density with one degree of freedom is infinite at zero.
        predicted = np.diff(stats.chi2.cdf(edges, df))
        middles = (edges[:-1] + edges[1:]) / 2
        ax.plot(middles, predicted, "o--", color=ORANGE, ms=4, lw=1.5, label=chi2_name(df))
    ax.set(xlabel=STATISTIC, ylabel="share of samples", xlim=(0, LARGEST_SHOWN))
    ax.legend(loc="upper right")
    return ax


def plot_null_tail(ax: Axes, statistics: ArrayLike, df: int, *, legend: bool = True) -> Axes:
    """How often `statistics` reach each cut, with the chi-square's 5% cut marked."""
    values = np.sort(np.asarray(statistics))
    cuts = np.linspace(0.01, LARGEST_SHOWN, 200)
    tail = 1 - np.searchsorted(values, cuts) / values.size
    cut = stats.chi2.isf(0.05, df)
    size = np.mean(values >= cut)
    ax.axhline(0.05, color=GREY, lw=0.8, ls=":")
    ax.plot(cuts, tail, color=BLUE, label="simulated")
    ax.plot(cuts, stats.chi2.sf(cuts, df), "--", color=ORANGE, label=chi2_name(df))
    ax.plot([cut, cut], [0, size], "-o", color=RED, lw=1, markevery=[1])
    ax.set(xlabel="cut c", ylabel="chance that Λ ≥ c", xlim=(0, LARGEST_SHOWN), ylim=(0, 0.4))
    ax.set_yticks([0.05, 0.2, 0.4], ["5%", "20%", "40%"])
    ax.set_title(f"The cut {cut:.2f} rejects {size:.1%}", y=1)
    if legend:
        ax.legend(loc="upper right")
    return ax


# Each null draws the sufficient statistics rather than the data, so a large n costs nothing.
def _exponential_rate(rng: np.random.Generator, n: int, runs: int) -> NDArray:
    mean = rng.gamma(n, 1 / n, runs)
    return 2 * n * (mean - 1 - np.log(mean))


def _two_normal_means(rng: np.random.Generator, n: int, runs: int) -> NDArray:
    t = rng.standard_t(2 * n - 2, runs)
    return 2 * n * np.log1p(t**2 / (2 * n - 2))


def _normal_mean_and_variance(rng: np.random.Generator, n: int, runs: int) -> NDArray:
    mean = rng.normal(0, n**-0.5, runs)
    variance = rng.chisquare(n - 1, runs) / n
    return n * (mean**2 + variance - 1 - np.log(variance))


def _nonnegative_mean(rng: np.random.Generator, n: int, runs: int) -> NDArray:
    return n * np.maximum(rng.normal(0, n**-0.5, runs), 0) ** 2


def _uniform_endpoint(rng: np.random.Generator, n: int, runs: int) -> NDArray:
    return -2 * n * np.log(rng.beta(n, 1, runs))


NULLS: dict[str, Callable[[np.random.Generator, int, int], NDArray]] = {
    "exponential: rate = 1": _exponential_rate,
    "two normal samples: equal means": _two_normal_means,
    "normal: mean = 0 and variance = 1": _normal_mean_and_variance,
    "normal, mean never negative: mean = 0": _nonnegative_mean,
    "uniform on (0, θ): θ = 1": _uniform_endpoint,
}

_SAME_AT_EVERY_N = {_nonnegative_mean, _uniform_endpoint}


def null_statistics(null: str, n: int, runs: int = 100_000) -> NDArray:
    """The statistic in `runs` samples of size `n` (a group) for which one of `NULLS` is true."""
    return NULLS[null](np.random.default_rng(8), n, runs)


@widget(
    """The statistic in 100,000 samples for which the null hypothesis is true. Where Wilks's
    theorem holds, blue meets orange as n grows and the red dot settles on the dotted 5% line.""",
    columns=2,
    null=Choice("true null hypothesis", list(NULLS), start="two normal samples: equal means"),
    n=Slider("sample size n (a group)", [2, 3, 5, 10, 30, 100, 1000], start=3, keep=[30]),
    df=Slider("degrees of freedom", [1, 2, 3], start=1),
)
def explore_wilks(left: Axes, right: Axes, *, null: str, n: int, df: int) -> None:
    statistics = null_statistics(null, n)
    plot_null_histogram(left, statistics, df)
    # Without a word of explanation, a slider that changes nothing looks broken.
    remark = ": the same for every n" if NULLS[null] in _SAME_AT_EVERY_N else ""
    left.set_title(f"n = {n}{remark}", y=1)
    # Text is most of the cost of a redraw: one legend, few ticks, and labels in fixed places.
    plot_null_tail(right, statistics, df, legend=False)
    left.locator_params(axis="y", nbins=3)
    for ax in (left, right):
        ax.set_xticks([0, 5, LARGEST_SHOWN])
        ax.xaxis.set_label_coords(0.5, -0.12)
        ax.yaxis.set_label_coords(-0.17, 0.5)
