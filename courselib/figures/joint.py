"""One joint test of two parameters, against two tests with Bonferroni's correction."""

import numpy as np
from matplotlib.axes import Axes
from scipy import stats

from courselib.figures.style import BLUE, GREY, ORANGE, RED
from courselib.figures.widgets import Slider, widget


def joint_pvalue(z1: float, z2: float, correlation: float) -> float:
    """The p-value of the chi-square test that both parameters are zero."""
    statistic = (z1**2 - 2 * correlation * z1 * z2 + z2**2) / (1 - correlation**2)
    return float(stats.chi2.sf(statistic, 2))


def bonferroni_pvalue(z1: float, z2: float) -> float:
    """The smaller of the two Wald p-values, doubled."""
    return min(1.0, 4 * float(stats.norm.sf(max(abs(z1), abs(z2)))))


def plot_joint_regions(ax: Axes, z1: float, z2: float, correlation: float) -> Axes:
    """Where each test fails to reject at 5%, over a cloud of z-values drawn under the null."""
    mix = np.linalg.cholesky([[1, correlation], [correlation, 1]])
    cloud = mix @ np.random.default_rng(9).normal(size=(2, 400))
    angles = np.linspace(0, 2 * np.pi, 200)
    ellipse = np.sqrt(stats.chi2.isf(0.05, 2)) * mix @ [np.cos(angles), np.sin(angles)]
    square = stats.norm.isf(0.05 / 4) * np.array([[1, 1, -1, -1, 1], [1, -1, -1, 1, 1]])
    joint, corrected = joint_pvalue(z1, z2, correlation), bonferroni_pvalue(z1, z2)
    ax.plot(*cloud, ".", color=GREY, ms=2.5, alpha=0.6, label="samples under the null")
    ax.plot(*ellipse, color=BLUE, label=f"joint test: p-value {joint:.2g}")
    ax.plot(*square, "--", color=ORANGE, label=f"Bonferroni: p-value {corrected:.2g}")
    ax.plot(z1, z2, "*", color=RED, ms=14, label="observed")
    ax.set(xlabel="first z", ylabel="second z", xlim=(-3.4, 3.4), ylim=(-3.4, 3.4))
    ax.set_aspect("equal", anchor=(0.15, 0.5))
    ax.legend(loc="center left", bbox_to_anchor=(1.05, 0.5))
    return ax


_Z = np.arange(-30, 31) / 10


@widget(
    """The joint test rejects outside the ellipse, and the corrected Wald tests outside the square.
    Neither shape holds the other, and only the ellipse follows the correlation.""",
    height=3.8,
    z1=Slider("first z", _Z, start=1.9, keep=[2.3]),
    z2=Slider("second z", _Z, start=1.9, keep=[0.0]),
    correlation=Slider("correlation", np.arange(-19, 20) / 20, start=0),
)
def explore_joint_test(ax: Axes, *, z1: float, z2: float, correlation: float) -> None:
    plot_joint_regions(ax, z1, z2, correlation)
