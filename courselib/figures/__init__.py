"""The lectures' pictures.

This package exports the house style and the widget machinery. The plots themselves sit in one
module a topic, such as `courselib.figures.likelihood`; each takes an Axes and returns it.
"""

from courselib.figures.output import show
from courselib.figures.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, SKY, axes, panels
from courselib.figures.widgets import Choice, Slider, Widget, all_widgets, widget

__all__ = [
    "BLUE",
    "GREEN",
    "GREY",
    "INK",
    "ORANGE",
    "PURPLE",
    "RED",
    "SKY",
    "Choice",
    "Slider",
    "Widget",
    "all_widgets",
    "axes",
    "panels",
    "show",
    "widget",
]
