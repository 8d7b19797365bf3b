"""Profile likelihoods: the ridge that they follow and the intervals cut from them."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy import stats

from courselib import Fit, Model, mle
from courselib.figures.style import BLUE, GREY, INK, ORANGE, RED, SKY

DROP = "log-likelihood below its peak"


def plot_ridge(
    ax: Axes, model: Model, data: ArrayLike, grid: dict[str, ArrayLike], null: float
) -> Axes:
    """Contours of a two-parameter log-likelihood, with two ways from the peak to `null`.

    `grid` gives the values of the parameter of interest, then those of the nuisance parameter.
    """
    (name, across), (nuisance, up) = ((key, np.asarray(values)) for key, values in grid.items())
    fit = mle(model, data)
    height = model.loglik(data, **{name: across[None, :], nuisance: up[:, None]}) - fit.loglik
    levels = [-6, -4, -2, -1, -0.25]
    contours = ax.contour(across, up, height, levels, colors=SKY, linewidths=1, linestyles="-")
    ax.clabel(contours, levels[:-1], fmt="%g", fontsize=8, colors=GREY)

    def refit(value: float) -> float:
        return mle(model, data, fixed={name: value}).params[nuisance]

    path = np.linspace(across[0], across[-1], 15)
    ax.plot(path, [refit(value) for value in path], color=BLUE, label=f"{nuisance} refitted")
    ax.axhline(fit.params[nuisance], color=ORANGE, ls="--", label=f"{nuisance} frozen")
    ax.axvline(null, color=GREY, lw=1, ls=":")
    ax.plot(fit.params[name], fit.params[nuisance], "*", color=RED, ms=13, label="MLE")
    ax.plot(null, refit(null), "o", color=BLUE)
    ax.plot(null, fit.params[nuisance], "s", color=ORANGE)
    ax.set(xlabel=name, ylabel=nuisance, ylim=(up[0], up[-1]))
    ax.legend(loc="upper left")
    return ax


def plot_profile_interval(
    ax: Axes, fit: Fit, name: str, values: ArrayLike, level: float = 0.95
) -> Axes:
    """The profile log-likelihood and Wald's parabola, each cut at the same depth."""
    values = np.asarray(values)
    depth = stats.chi2.ppf(level, 1) / 2
    parabola = -0.5 * ((values - fit.params[name]) / fit.se[name]) ** 2
    ax.plot(values, fit.profile_loglik(name, values) - fit.loglik, color=BLUE, label="profile")
    ax.plot(values, parabola, "--", color=ORANGE, label="Wald's parabola")
    ax.axhline(-depth, color=GREY, lw=1, ls=":")
    ax.text(values[-1], -0.97 * depth, f"{depth:.2f} down", color=INK, ha="right", va="bottom")
    for interval, colour, floor in [
        (fit.profile_interval(name, level), BLUE, -1.85 * depth),
        (fit.wald_interval(name, level), ORANGE, -2.05 * depth),
    ]:
        ax.vlines(interval, floor, -depth, color=colour, lw=0.8)
        ax.plot(interval, [floor, floor], color=colour, lw=5, solid_capstyle="butt")
    ax.set(xlabel=name, ylabel=DROP, ylim=(-2.2 * depth, 0.15 * depth))
    ax.legend(loc="upper right")
    return ax
