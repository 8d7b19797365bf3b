"""The Wald, score and likelihood-ratio tests, read off one log-likelihood curve."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray
from scipy import stats

import courselib as cl
from courselib.figures.profiles import DROP
from courselib.figures.style import BLUE, GREEN, GREY, INK, ORANGE, RED
from courselib.figures.wald import drop
from courselib.figures.widgets import Choice, Slider, Widget, widget


@dataclass(frozen=True)
class Curve:
    """One parameter's log-likelihood less its peak, with any other parameters refitted."""

    model: cl.Model
    data: NDArray
    name: str
    fit: cl.Fit
    values: NDArray
    heights: NDArray

    @property
    def estimate(self) -> float:
        return self.fit.params[self.name]


def trace_curve(model: cl.Model, data: ArrayLike, name: str, values: ArrayLike) -> Curve:
    """The curve of parameter `name` over `values`, for any model."""
    data, values = np.asarray(data, dtype=float), np.asarray(values, dtype=float)
    fit = cl.mle(model, data)
    heights = np.asarray(fit.profile_loglik(name, values)) - fit.loglik
    return Curve(model, data, name, fit, values, heights)


@dataclass(frozen=True)
class Readings:
    """The three statistics for one null value, and the curve's slope there."""

    null: float
    wald: float
    lr: float
    score: float
    slope: float


def read_curve(curve: Curve, null: float) -> Readings:
    model, data, fixed = curve.model, curve.data, {curve.name: null}
    # Along a profile the other scores are zero, so this one is the slope of the curve itself.
    scores = cl.score(model, data, cl.mle(model, data, fixed=fixed).params)
    return Readings(
        null,
        wald=cl.wald_test(model, data, fixed).statistic,
        lr=cl.lr_test(model, data, fixed).statistic,
        score=cl.score_test(model, data, fixed).statistic,
        slope=float(scores[model.names.index(curve.name)]),
    )


def _plot_curve(ax: Axes, curve: Curve, at: Readings) -> None:
    ax.plot(curve.values, curve.heights, color=INK, lw=1.5)
    ax.axhline(0, color=GREY, lw=0.8, ls=":")
    ax.axvline(at.null, color=GREY, lw=0.8, ls=":")
    ax.plot(curve.estimate, 0, "*", color=RED, ms=12, zorder=5)
    ax.plot(at.null, -at.lr / 2, "o", color=INK, ms=5, zorder=5)
    depth = max(at.wald / 2, at.lr / 2, 3)
    top = max((at.score - at.lr) / 2, 0)
    ax.set_xlabel(f"{curve.name} (null value {at.null:.3g})")
    ax.set(ylabel=DROP, ylim=(-1.3 * depth, top + 0.1 * depth))
    ax.set_xlim(curve.values[0], curve.values[-1])
    ax.locator_params(nbins=3)


def _name_bars(ax: Axes) -> None:
    # Above the plot, because the curves can reach every corner of it. A legend is slower to draw.
    _, labels = ax.get_legend_handles_labels()
    for place, label, colour in zip((0.15, 0.5, 0.85), labels, (ORANGE, BLUE, GREEN), strict=True):
        frame = {"facecolor": "white", "edgecolor": colour, "linewidth": 2, "pad": 2.5}
        ax.text(place, 1.06, label, transform=ax.transAxes, ha="center", size=8.5, bbox=frame)


def plot_three_distances(ax: Axes, curve: Curve, at: Readings) -> Axes:
    """What each test looks at: a width, a height and a slope."""
    _plot_curve(ax, curve, at)
    ends = at.null + np.array([-0.16, 0.16]) * np.ptp(curve.values)
    tangent = -at.lr / 2 + at.slope * (ends - at.null)
    ax.plot([at.null, curve.estimate], [0, 0], color=ORANGE, lw=3, label="Wald: width")
    ax.plot([at.null, at.null], [0, -at.lr / 2], color=BLUE, lw=3, label="LR: height")
    ax.plot(ends, tangent, color=GREEN, lw=3, label="score: slope")
    _name_bars(ax)
    return ax


def plot_three_heights(ax: Axes, curve: Curve, at: Readings) -> Axes:
    """Each statistic as twice a height: of the curve, or of a parabola that stands in for it."""
    _plot_curve(ax, curve, at)
    values, floor = curve.values, -at.lr / 2
    se = curve.fit.se[curve.name]
    # With the null at the peak the slope and the statistic are both rounding noise.
    information = at.slope**2 / at.score if at.score > 1e-8 else se**-2
    step = values - at.null
    ax.plot(values, -0.5 * ((values - curve.estimate) / se) ** 2, "--", color=ORANGE, lw=1.5)
    ax.plot(values, floor + at.slope * step - information * step**2 / 2, "-.", color=GREEN, lw=1.5)
    summit = at.null + at.slope / information
    beside = at.null + np.copysign(0.025 * np.ptp(values), at.null - curve.estimate)
    for place, low, high, colour, label in [
        (beside, -at.wald / 2, 0, ORANGE, f"W = {at.wald:.2f}"),
        (at.null, floor, 0, BLUE, f"Λ = {at.lr:.2f}"),
        (summit, floor, floor + at.score / 2, GREEN, f"S = {at.score:.2f}"),
    ]:
        ax.plot([place, place], [low, high], color=colour, lw=3, solid_capstyle="butt", label=label)
    # Wald's bar stands aside so as not to hide the next one; its foot leads back to the parabola.
    ax.plot([beside, at.null], [-at.wald / 2] * 2, color=ORANGE, lw=1)
    ax.plot([at.null, summit], [floor, floor], color=GREY, lw=0.8, ls=":")
    _name_bars(ax)
    return ax


def plot_three_powers(ax: Axes, n: int, null: float, chances: ArrayLike) -> Axes:
    """The exact power of each 5% test of a Bernoulli `null`, at each true success chance.

    A Wald standard error of zero counts as a rejection, as it would in the bare formula.
    """
    k = np.arange(n + 1)
    share, cut = k / n, stats.chi2.isf(0.05, 1)
    gap = n * (share - null) ** 2
    weights = stats.binom.pmf(k, n, np.asarray(chances)[:, None])
    for name, rejects, colour, style in [
        ("Wald", gap >= cut * share * (1 - share), ORANGE, "--"),
        ("LR", 2 * drop(k, n, null) >= cut, BLUE, "-"),
        ("score", gap >= cut * null * (1 - null), GREEN, "-."),
    ]:
        ax.plot(chances, weights @ rejects, style, color=colour, label=name)
    ax.plot(null, 0.05, "+", color=INK, ms=10)
    ax.set(xlabel="true p", ylabel="chance of rejecting", ylim=(0, 1.02), title=f"n = {n}")
    return ax


def _draw(left: Axes, right: Axes, curve: Curve, null: float) -> None:
    at = read_curve(curve, null)
    plot_three_distances(left, curve, at)
    plot_three_heights(right, curve, at)
    # Text is most of the cost of a redraw: one vertical scale, and the x labels in fixed places.
    right.set(ylabel="", yticks=[])
    for ax in (left, right):
        ax.xaxis.set_label_coords(0.5, -0.12)


_CAPTION = """The log-likelihood (black), its peak (star) and the null value (dot). Left: what each
test looks at. Right: each statistic is twice the length of its bar. Wald trusts a parabola fitted
at the peak (dashed), and the score test one fitted at the null value (dash-dotted)."""


def three_tests_widget(
    model: cl.Model, data: ArrayLike, name: str, values: ArrayLike, null: float
) -> Widget:
    """The three tests of parameter `name` in any model, with a slider over the null `values`."""
    values = np.union1d(np.round(np.asarray(values, dtype=float), 12), [null])
    curve = trace_curve(model, data, name, values)

    def draw(left: Axes, right: Axes, *, null: float) -> None:
        _draw(left, right, curve, null)

    return Widget(draw, _CAPTION, {"null": Slider(f"null value of {name}", values, null)}, 2)


_DARWIN_CHANCES = np.round(np.linspace(0.3, 0.98, 69), 2)


@cache
def _darwin_curve() -> Curve:
    taller = cl.datasets.darwin_maize().difference > 0
    return trace_curve(cl.bernoulli, taller, "p", _DARWIN_CHANCES)


@widget(_CAPTION, columns=2, null=Slider("null value of p", _DARWIN_CHANCES[::2], start=0.5))
def explore_darwin_tests(left: Axes, right: Axes, *, null: float) -> None:
    _draw(left, right, _darwin_curve(), null)


EXAMPLES = {
    "Bernoulli p: damaged O-rings": (cl.bernoulli, cl.datasets.challenger().fail, "p"),
    "Poisson rate: horse kicks": (cl.poisson, cl.datasets.horse_kicks().deaths, "rate"),
    "gamma shape: air conditioners": (cl.gamma, cl.datasets.aircondit().hours, "shape"),
    "normal mean: Darwin's maize": (cl.normal, cl.datasets.darwin_maize().difference, "mu"),
}


@cache
def _example_curve(example: str, copies: int) -> Curve:
    model, data, name = EXAMPLES[example]
    data = np.tile(data, copies)
    fit = cl.mle(model, data)
    values = fit.params[name] + fit.se[name] * np.linspace(-2.7, 2.7, 37)
    return trace_curve(model, data, name, values)


@widget(
    """The three tests in four models. With little data the two parabolas stray from the
    log-likelihood, and the bars differ. With more, all three curves become one parabola.""",
    columns=2,
    example=Choice("model and data", list(EXAMPLES), start="Bernoulli p: damaged O-rings"),
    distance=Slider("null − MLE, in std. errors", np.linspace(-2, 2, 17), start=-2),
    copies=Slider("copies of the data", [1, 2, 5, 20, 50], start=1),
)
def explore_three_tests(
    left: Axes, right: Axes, *, example: str, distance: float, copies: int
) -> None:
    curve = _example_curve(example, copies)
    _draw(left, right, curve, curve.estimate + distance * curve.fit.se[curve.name])
