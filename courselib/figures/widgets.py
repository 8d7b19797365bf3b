"""Figures with controls: live in JupyterLab, a picture where no kernel runs."""

import importlib
import itertools
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ipywidgets
from matplotlib.figure import Figure

from courselib.figures.output import image_tag, publish, to_png
from courselib.figures.style import HEIGHT, WIDTH, blank_figure


@dataclass(frozen=True)
class Control:
    """A plain-text label, the values on offer, and the one to start from.

    The site and the slides offer fewer values, but always the start and those in `keep`.
    """

    label: str
    values: Sequence[Any]
    start: Any
    keep: Sequence[Any] = ()

    def __post_init__(self) -> None:
        if self.start not in self.values:
            raise ValueError(f"{self.label!r} starts at {self.start!r}, which it does not offer.")
        if any(value not in self.values for value in self.keep):
            raise ValueError(f"{self.label!r} keeps a value that it does not offer.")

    def extremes(self) -> list[Any]:
        return list(self.values)

    def build(self) -> ipywidgets.ValueWidget:
        raise NotImplementedError

    def _options(self) -> dict[str, Any]:
        return {
            "description": self.label,
            "value": self.start,
            "style": {"description_width": "190px"},
            "layout": {"width": "560px", "max_width": "95%"},
        }


class Slider(Control):
    """A slider over numbers, evenly spaced or not: `range(1, 51)`, `[5, 10, 100]`, an array."""

    def __init__(self, label: str, values: Any, start: float, keep: Sequence[float] = ()) -> None:
        # Rounding turns linspace's 0.30000000000000004 into the 0.3 that a reader expects.
        plain = [float(f"{v:.10g}") if isinstance(v, float) else int(v) for v in values]
        super().__init__(label, plain, start, keep)

    def extremes(self) -> list[Any]:
        return [self.values[0], self.values[-1]]

    def build(self) -> ipywidgets.ValueWidget:
        options = [(f"{value:g}", value) for value in self.values]
        return ipywidgets.SelectionSlider(options=options, **self._options())


class Choice(Control):
    """A menu of strings."""

    def build(self) -> ipywidgets.ValueWidget:
        return ipywidgets.Dropdown(options=list(self.values), **self._options())


@dataclass(frozen=True)
class Widget:
    """A drawing and its controls. Call it in a notebook to display it."""

    draw: Callable[..., object]
    caption: str
    controls: dict[str, Control]
    columns: int = 1
    height: float = HEIGHT

    @property
    def name(self) -> str:
        """As `all_widgets` lists it."""
        return f"{self.draw.__module__.rpartition('.')[2]}.{self.draw.__name__}"

    def figure(self, **settings: Any) -> Figure:
        """The drawing, with each control that `settings` leaves out at its start."""
        figure = blank_figure(self.height)
        # Fixed margins, in inches: a layout engine would double the time and shake the axes.
        left, right, gap, bottom, top = 0.75, 0.2, 0.8, 0.55, 0.4
        panel = (WIDTH - left - right - gap * (self.columns - 1)) / self.columns
        grid = figure.add_gridspec(
            ncols=self.columns,
            left=left / WIDTH,
            right=1 - right / WIDTH,
            wspace=gap / panel,
            bottom=bottom / self.height,
            top=1 - top / self.height,
        )
        starts = {name: control.start for name, control in self.controls.items()}
        self.draw(*(figure.add_subplot(grid[i]) for i in range(self.columns)), **starts | settings)
        return figure

    def png(self, **settings: Any) -> bytes:
        return to_png(self.figure(**settings))

    def corners(self) -> Iterator[dict[str, Any]]:
        """Every combination of the sliders' ends and the menus' entries."""
        for values in itertools.product(*(c.extremes() for c in self.controls.values())):
            yield dict(zip(self.controls, values, strict=True))

    def build(self, **settings: Any) -> ipywidgets.VBox:
        """The live controls, above the image that they redraw."""
        inputs = {name: control.build() for name, control in self.controls.items()}
        for name in inputs.keys() & settings.keys():
            inputs[name].value = settings[name]
        image = ipywidgets.HTML()

        def redraw(_change: object = None) -> None:
            png = self.png(**settings | {name: i.value for name, i in inputs.items()})
            image.value = image_tag(png, " ".join(self.caption.split()))

        for control in inputs.values():
            control.observe(redraw, names="value")
        redraw()
        return ipywidgets.VBox([*inputs.values(), image])

    def __call__(self, **settings: Any) -> None:
        """Display the widget. `settings` move a control's start, or pass on to the drawing."""
        # The site and the slides redraw it from this note, which can hold only plain settings.
        plain = all(isinstance(value, str | int | float) for value in settings.values())
        note = {"course_widget": {"name": self.name, "settings": settings}} if plain else {}
        publish(self.png(**settings), self.caption, self.build(**settings), note)


def widget(
    caption: str, *, columns: int = 1, height: float = HEIGHT, **controls: Control
) -> Callable[[Callable[..., object]], Widget]:
    """Make a `Widget` of a function that takes one Axes a column, then each control by name."""
    return lambda draw: Widget(draw, caption, controls, columns, height)


def all_widgets() -> dict[str, Widget]:
    """Every widget in this package, by `module.name`."""
    found = {}
    for _, topic, _ in pkgutil.iter_modules([str(Path(__file__).parent)]):
        module = importlib.import_module(f"{__package__}.{topic}")
        for name, value in vars(module).items():
            if isinstance(value, Widget):
                found[f"{topic}.{name}"] = value
    return found
