"""Beta priors, their posteriors, and the pull of a prior on an estimate (lecture 4)."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray
from scipy import special, stats

from courselib.figures.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED
from courselib.figures.widgets import Slider, widget

# The ends are left out, because a beta density may be infinite there.
_P = np.linspace(0, 1, 1001)[1:-1]
_LINES = [(BLUE, "-"), (ORANGE, "--"), (GREEN, "-."), (PURPLE, ":")]


def beta_mode(a: float, b: float) -> float:
    """Where the Beta(a, b) density is highest."""
    if a <= 1 and b <= 1:
        raise ValueError(f"Beta({a:g}, {b:g}) has no single peak: a or b must exceed 1.")
    if a <= 1 or b <= 1:
        return float(b <= 1)
    return (a - 1) / (a + b - 2)


def plot_beta_priors(ax: Axes, priors: Sequence[tuple[float, float]]) -> Axes:
    """The densities of up to four beta distributions, each given as (a, b)."""
    for (a, b), (colour, dashes) in zip(priors, _LINES[len(priors) - 1 :: -1], strict=True):
        ax.plot(_P, stats.beta.pdf(_P, a, b), dashes, color=colour, label=f"Beta({a:g}, {b:g})")
    ax.set(xlabel="p", ylabel="prior density", xlim=(0, 1), ylim=(0, None))
    ax.legend(loc="upper right")
    return ax


def plot_update(ax: Axes, k: int, n: int, a: float, b: float) -> Axes:
    """A Beta(a, b) prior, the likelihood of k successes in n trials, and their posterior."""
    prior, likelihood = stats.beta.pdf(_P, a, b), stats.beta.pdf(_P, k + 1, n - k + 1)
    posterior, mode = stats.beta.pdf(_P, a + k, b + n - k), beta_mode(a + k, b + n - k)
    ax.plot(_P, posterior, color=GREEN, linewidth=3, label="posterior")
    ax.plot(_P, likelihood, "--", color=BLUE, label="likelihood, scaled")
    ax.plot(_P, prior, "-.", color=ORANGE, label="prior")
    for name, place, curve, colour, marker in [
        ("MAP", mode, posterior, GREEN, "o"),
        ("MLE", k / n, likelihood, BLUE, "s"),
    ]:
        height = np.interp(place, _P, curve)
        ax.vlines(place, 0, height, color=colour, linewidth=1)
        ax.plot(place, height, marker, color=colour, label=f"{name} {place:.3f}")
    ax.set(xlabel="p", ylabel="density", xlim=(0, 1), ylim=(0, None))
    ax.legend(loc="upper left" if mode > 0.5 else "upper right")
    return ax


def plot_mode_and_mean(ax: Axes, a: float, b: float) -> Axes:
    """The Beta(a, b) density, with its mode and its mean marked."""
    density = stats.beta.pdf(_P, a, b)
    ax.plot(_P, density, color=GREEN)
    ax.fill_between(_P, density, color=GREEN, alpha=0.12, linewidth=0)
    for name, place, colour, dashes in [
        ("mode", beta_mode(a, b), RED, "-"),
        ("mean", a / (a + b), INK, "--"),
    ]:
        height = np.interp(place, _P, density)
        ax.plot([place, place], [0, height], dashes, color=colour, label=f"{name} {place:.3f}")
    # A density that is infinite at an end would otherwise flatten everything else.
    top = 1.3 * density[(_P > 0.02) & (_P < 0.98)].max()
    ax.set(xlabel="p", ylabel="posterior density", xlim=(-0.03, 1.03))
    ax.set(ylim=(0, top), title=f"Beta({a:g}, {b:g})")
    ax.legend(loc="upper left" if a > b else "upper right")
    return ax


def plot_credible_interval(ax: Axes, a: float, b: float, span: tuple[float, float]) -> Axes:
    """The Beta(a, b) density within `span`, shaded over its equal-tailed 95% interval."""
    posterior = stats.beta(a, b)
    low, high = posterior.interval(0.95)
    p, inside = np.linspace(*span, 400), np.linspace(low, high, 200)
    ax.plot(p, posterior.pdf(p), color=GREEN)
    ax.fill_between(inside, posterior.pdf(inside), color=GREEN, alpha=0.3, linewidth=0)
    ax.set(xlabel="p", ylabel="posterior density", xlim=span, ylim=(0, None))
    ax.set_title(f"Beta({a:g}, {b:g}): 95% from {low:.3f} to {high:.3f}")
    return ax


def plot_strips(ax: Axes, a: float, b: float, *, log_odds: bool) -> Axes:
    """Beta(a, b) as a density of p or of the log-odds, in strips that span a tenth of p each."""

    def curve(p: NDArray) -> tuple[NDArray, NDArray]:
        density = stats.beta.pdf(p, a, b)
        return (special.logit(p), density * p * (1 - p)) if log_odds else (p, density)

    for strip in range(10):
        p = np.clip(np.linspace(strip, strip + 1, 40) / 10, _P[0], _P[-1])
        ax.fill_between(*curve(p), color=GREEN, alpha=0.35 if strip % 2 else 0.12, linewidth=0)
    ax.plot(*curve(_P), color=GREEN, label="density")
    mode = beta_mode(a + 1, b + 1) if log_odds else beta_mode(a, b)
    place, height = curve(np.array(mode))
    ax.plot([place, place], [0, float(height)], color=RED, label="mode")
    ax.set(xlabel="log-odds η" if log_odds else "p", ylabel="posterior density", ylim=(0, None))
    ax.set(xlim=(-5, 2) if log_odds else (0, 1), title=f"The peak is where p = {mode:.3f}")
    return ax


def plot_pull(ax: Axes, rate: float, priors: Sequence[tuple[float, float]]) -> Axes:
    """The MAP estimate against n, under each beta prior, when the MLE stays at `rate`."""
    n = np.geomspace(1, 10_000, 200)
    ax.axhline(rate, color=GREY, linewidth=1, label=f"MLE {rate:g}")
    for (a, b), (colour, dashes) in zip(priors, _LINES[: len(priors)], strict=True):
        worth = a + b - 2
        label = f"Beta({a:g}, {b:g}): mode {beta_mode(a, b):g}, m = {worth:g}"
        ax.plot(n, (rate * n + a - 1) / (n + worth), dashes, color=colour, label=label)
        ax.plot(worth, (rate + beta_mode(a, b)) / 2, "o", color=colour)
    ax.set(xscale="log", xlabel="number of trials n", ylabel="MAP estimate")
    ax.set_xticks([1, 10, 100, 1000, 10_000], ["1", "10", "100", "1,000", "10,000"])
    ax.legend(loc="upper right")
    return ax


def plot_forecasts(ax: Axes, mles: ArrayLike, maps: ArrayLike, outcomes: ArrayLike) -> Axes:
    """Two forecasts of each batting average, against what happened."""
    ends = [np.min(outcomes) - 0.02, np.max(outcomes) + 0.02]
    ax.plot(ends, ends, "--", color=GREY, linewidth=1, label="perfect forecast")
    ax.hlines(outcomes, mles, maps, color=GREY, linewidth=0.6, alpha=0.6)
    ax.plot(mles, outcomes, "s", color=BLUE, markerfacecolor="white", label="MLE")
    ax.plot(maps, outcomes, "o", color=GREEN, label="MAP")
    ax.set(xlabel="forecast after 45 at-bats", ylabel="average for the rest of the season")
    ax.legend(loc="upper left", ncols=3, frameon=True, borderaxespad=0.2)
    return ax


@widget(
    "A player hits 40% of the time. The posterior moves from the prior to the likelihood as the "
    "real at-bats come to outnumber the imaginary ones.",
    n=Slider("real at-bats n", [5, 10, 20, 45, 70, 100, 200, 500, 2000], start=45, keep=[200]),
    worth=Slider("the prior's worth m", [0, 4, 8, 20, 40, 100, 200, 400, 1000], start=200),
    centre=Slider("the prior's mode", np.linspace(0.05, 0.95, 19), start=0.25),
)
def explore_prior(ax: Axes, *, n: int, worth: int, centre: float) -> None:
    k, a, b = round(0.4 * n), 1 + worth * centre, 1 + worth * (1 - centre)
    plot_update(ax, k, n, a, b)
    ax.set_title(
        f"{k} hits in {n}, prior Beta({a:g}, {b:g}): "
        f"the data have {n / (n + worth):.0%} of the weight"
    )
