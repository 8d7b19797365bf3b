"""A matplotlib backend that acts as Jupyter's does: showing a figure finishes it."""

from typing import Any

from matplotlib._pylab_helpers import Gcf
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

FigureCanvas = FigureCanvasAgg
shown: list[Figure] = []  # since the shell last took them
_MOST_KEPT = 50


def show(*args: Any, **kwargs: Any) -> None:
    shown.extend(manager.canvas.figure for manager in Gcf.get_all_fig_managers())
    del shown[_MOST_KEPT:]
    Gcf.destroy_all()
