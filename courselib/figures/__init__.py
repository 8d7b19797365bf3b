"""The lectures' pictures.

This package exports the house style, the widget machinery and the exercises' answer boxes. The
plots sit in one module a topic, such as `courselib.figures.likelihood`; each takes an Axes and
returns it.
"""

from courselib.figures.output import show
from courselib.figures.questions import ask_choice, ask_number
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
    "ask_choice",
    "ask_number",
    "axes",
    "panels",
    "show",
    "widget",
]
