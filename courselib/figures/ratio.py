"""The likelihood ratio, and its road to Student's t (lecture 7)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy import stats

from courselib.figures.shuffles import control_and_treated
from courselib.figures.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, SKY
from courselib.figures.wald import drop
from courselib.figures.widgets import Slider, widget
from courselib.inference import equal_means_lr_test

_GROUPS = [(GREEN, "o"), (PURPLE, "s")]


def plot_groups(ax: Axes, groups: Mapping[str, NDArray]) -> Axes:
    """Two named samples, a row each, with their means."""
    for row, values, (colour, marker) in zip((1, 0), groups.values(), _GROUPS, strict=True):
        # Neighbours take turns above and below the row, so that near ties stay visible.
        offsets = np.resize([0.07, -0.07], len(values))
        ax.plot(np.sort(values), row + offsets, marker, color=colour, alpha=0.85)
        ax.vlines(values.mean(), row - 0.3, row + 0.3, color=INK)
    ax.set_yticks([1, 0], list(groups))
    ax.set_ylim(-0.6, 1.6)
    return ax


def plot_two_maxima(ax: Axes, k: int, n: int) -> Axes:
    """The likelihood of k wins in n, with its highest point overall and within p ≤ 1/2."""
    p, restricted = np.linspace(0, 1, 401), min(k / n, 0.5)
    height = float(np.exp(-drop(k, n, restricted)))
    ax.axvspan(0, 0.5, color=GREY, alpha=0.15, linewidth=0)
    ax.text(0.02, 0.9, "null", color=GREY)
    ax.plot(p, np.exp(-drop(k, n, p)), color=BLUE)
    ax.vlines([k / n, restricted], 0, [1, height], color=GREY, linestyle="--", linewidth=1)
    ax.plot(k / n, 1, "*", color=RED, markersize=12, label="full fit", zorder=3)
    ring: dict[str, Any] = {"color": INK, "markerfacecolor": "none", "markersize": 13}
    ax.plot(restricted, height, "o", label="restricted fit", **ring)
    ax.set(xlabel="p", ylabel="likelihood relative to its peak", xlim=(0, 1), ylim=(0, 1.35))
    ax.set_title(f"{k} wins in {n}: λ = 1 / {height:.3f} = {1 / height:.2f}")
    # Without a frame, the keys would pass for two more points on the plot.
    ax.legend(loc="upper center", ncols=2, frameon=True, framealpha=1, borderpad=0.5)
    return ax


def plot_statistic_against_count(ax: Axes, n: int, *, two_sided: bool) -> Axes:
    """2 log λ for every count of wins, against the null p = 1/2 or the null p ≤ 1/2."""
    k = np.arange(n + 1)
    restricted = 0.5 if two_sided else np.minimum(k / n, 0.5)
    ax.plot(k, 2 * drop(k, n, restricted), "o-", color=BLUE, linewidth=0.8, markersize=5)
    ax.set(xlabel=f"wins k in {n} pairs", ylabel="Λ = 2 log λ", xticks=k[::3])
    ax.set_title("Null: p = 1/2" if two_sided else "Null: p ≤ 1/2")
    return ax


def plot_residuals(ax: Axes, y: NDArray, z: NDArray, *, restricted: bool) -> Axes:
    """Each plant, joined by a stick to its fitted mean: its group's, or the common one."""
    pooled = np.concatenate([y, z])
    places = np.arange(len(y)), len(y) + 1 + np.arange(len(z))
    for values, x, (colour, marker) in zip((y, z), places, _GROUPS, strict=True):
        mean = (pooled if restricted else values).mean()
        ax.vlines(x, mean, values, color=colour, linewidth=1.2)
        ax.hlines(mean, x[0] - 1, x[-1] + 1, color=INK, linewidth=1.5)
        ax.plot(x, values, marker, color=colour, markersize=5)
    fits = equal_means_lr_test(y, z)
    name, variance = ("Restricted", fits.sigma2_null) if restricted else ("Full", fits.sigma2_full)
    ax.set_xticks([x.mean() for x in places], ["treated", "control"])
    ax.set(xlabel="plants", ylabel="dried weight", title=f"{name} fit: variance {variance:.4f}")
    return ax


def plot_decomposition(ax: Axes, y: NDArray, z: NDArray) -> Axes:
    """The two fits' variances, the restricted one split into within and between the groups."""
    fits = equal_means_lr_test(y, z)
    within, between = fits.sigma2_full, max(fits.sigma2_null - fits.sigma2_full, 0)
    ax.bar([0, 1], within, 0.6, color=SKY, label=f"within {within:.3f}")
    stripes: dict[str, Any] = {"color": ORANGE, "hatch": "//", "edgecolor": "white", "linewidth": 0}
    ax.bar(1, between, 0.6, bottom=within, label=f"between {between:.3f}", **stripes)
    ax.set_xticks([0, 1], ["full", "restricted"])
    ax.set(xlabel="fit", ylabel="variance")
    ax.set_title(f"Ratio {fits.sigma2_null / within:.3f}, so Λ = {fits.statistic:.2f}")
    ax.legend(loc="upper left", reverse=True)
    return ax


def plot_t_densities(ax: Axes, dfs: tuple[int, int]) -> Axes:
    """Two of Student's densities and the standard normal, each with its two-sided 5% cut."""
    t = np.linspace(-5, 5, 401)
    curves = [(f"t, {df} df", stats.t(df)) for df in dfs] + [("normal", stats.norm())]
    lines = [(ORANGE, "--"), (BLUE, "-"), (INK, ":")]
    for (name, curve), (colour, dashes) in zip(curves, lines, strict=True):
        label = f"{name}: 5% beyond ±{curve.isf(0.025):.2f}"
        ax.plot(t, curve.pdf(t), dashes, color=colour, linewidth=1.6, label=label)
    ax.set(xlabel="t", ylabel="density", xlim=(-5, 5), ylim=(0, None))
    ax.legend(loc="upper right")
    return ax


def plot_ratio_against_t(ax: Axes, n: int, observed: float) -> Axes:
    """λ as a function of t for two groups of n, with the 5% cut on both axes."""
    df = 2 * n - 2
    cut = stats.t.isf(0.025, df)
    reach = 1.3 * max(cut, abs(observed))
    t = np.linspace(-reach, reach, 301)

    def ratio(t: Any) -> Any:
        return (1 + t**2 / df) ** n

    for side in (-1, 1):
        ax.axvspan(side * cut, side * reach, color=RED, alpha=0.13, linewidth=0)
    ax.plot(t, ratio(t), color=BLUE)
    ax.axhline(ratio(cut), color=GREY, linestyle="--", linewidth=1.2, label="5% cut for λ")
    ax.plot(observed, ratio(observed), "o", color=RED, label="observed")
    ax.set(xlabel="t", ylabel="likelihood ratio λ", xlim=(-reach, reach), ylim=(0, None))
    ax.legend(loc="upper center")
    return ax


def plot_null_t(ax: Axes, simulated: NDArray, df: int) -> Axes:
    """Simulated t statistics, under Student's density."""
    counts, edges = np.histogram(simulated, np.linspace(-4.5, 4.5, 46))
    density = counts / (len(simulated) * np.diff(edges))
    t = np.linspace(-4.5, 4.5, 301)
    ax.stairs(density, edges, fill=True, color=SKY, label="simulated")
    ax.plot(t, stats.t.pdf(t, df), color=INK, linewidth=1.5, label=f"t, {df} df")
    ax.set(xlabel="t", ylabel="density")
    ax.legend(loc="upper right", handlelength=1.2)
    return ax


def plot_null_tail(ax: Axes, group_sizes: Sequence[int], *, of_variances: bool) -> Axes:
    """The exact chance under the null that the variance ratio, or else λ, exceeds each value."""
    x = 1 + np.linspace(0, 1, 400) ** 2 * (0.4 if of_variances else 9)
    lines = [(BLUE, "-"), (ORANGE, "--"), (GREEN, ":")][: len(group_sizes)]
    for n, (colour, dashes) in zip(group_sizes, lines, strict=True):
        df, variance_ratio = 2 * n - 2, x if of_variances else x ** (1 / n)
        chance = 2 * stats.t.sf(np.sqrt(df * (variance_ratio - 1)), df)
        ax.plot(x, chance, dashes, color=colour, label=f"groups of {n}")
    ax.set_xlabel("variance ratio" if of_variances else "likelihood ratio λ")
    ax.set(ylabel="chance of a larger value", ylim=(-0.02, 1))
    ax.legend(loc="upper right")
    return ax


@widget(
    "Left: the plants about one common mean. Right: the two fits' variances, as bars. The "
    "restricted fit's is the full fit's, plus a part that comes from the gap between the means.",
    columns=2,
    gap=Slider("gap between the means", np.linspace(-1.5, 1.5, 13), start=0.5),
    spread=Slider("spread (1 = as observed)", [0.25, 0.5, 0.75, 1, 1.5, 2], start=1),
)
def explore_decomposition(left: Axes, right: Axes, *, gap: float, spread: float) -> None:
    z, y = control_and_treated()
    centre = (y.mean() + z.mean()) / 2
    y, z = centre + gap / 2 + spread * (y - y.mean()), centre - gap / 2 + spread * (z - z.mean())
    plot_residuals(left, y, z, restricted=True).set_ylim(2.6, 8.4)
    plot_decomposition(right, y, z)
    # A floor under the scale lets the bars be seen to grow from where they start.
    right.set_ylim(0, max(0.7, 1.3 * right.dataLim.y1))
