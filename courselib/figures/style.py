"""The house style: colours, type and the size of a figure."""

from typing import Any

import matplotlib.style
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
RED = "#D55E00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
GREY = "#767676"
INK = "#222222"

WIDTH = 7.5
HEIGHT = 3.2

_STYLE: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, RED, PURPLE, SKY]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "font.size": 10,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "lines.linewidth": 2,
    "text.color": INK,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "xtick.labelsize": 9,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
    "ytick.labelsize": 9,
}


def blank_figure(height: float, layout: Any = None) -> Figure:
    """An empty figure. Matplotlib keeps the house style from here on, for what is drawn on it."""
    matplotlib.style.use(_STYLE)
    # Made without pyplot, so that a notebook displays it only when asked and nothing piles up.
    return Figure(figsize=(WIDTH, height), layout=layout)


def panels(columns: int, rows: int = 1, *, height: float = HEIGHT, **options: Any) -> list[Axes]:
    """The Axes of a new figure, row by row. `options` go to `Figure.subplots`."""
    figure = blank_figure(height, layout="constrained")
    return list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def axes(*, height: float = HEIGHT, **labels: Any) -> Axes:
    """The one Axes of a new figure. `labels`, such as `xlabel`, go to `Axes.set`."""
    (ax,) = panels(1, height=height)
    ax.set(**labels)
    return ax
