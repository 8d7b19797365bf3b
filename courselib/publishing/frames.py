"""Widgets that move with no kernel: a picture drawn in advance for each setting of a coarse grid.

`site_template/_static/sliders.js` moves them, on the site and in the slides.
"""

import itertools
import json
import math
import multiprocessing
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from html import escape
from typing import Any

import nbformat
import numpy as np
from tqdm import tqdm

from courselib.figures import Choice, all_widgets
from courselib.figures.widgets import Control

_widgets = cache(all_widgets)


@dataclass(frozen=True)
class WidgetCall:
    """A widget as a lecture calls it."""

    name: str
    settings: tuple[tuple[str, Any], ...]

    @classmethod
    def behind(cls, output: nbformat.NotebookNode) -> "WidgetCall | None":
        """The call that made this output, if it is the picture of one of the package's widgets."""
        note = output.get("metadata", {}).get("course_widget")
        if not note or note["name"] not in _widgets():
            return None
        return cls(note["name"], tuple(sorted(note["settings"].items())))


@dataclass(frozen=True)
class Axis:
    """The values of one control that get frames."""

    control: Control
    values: list[Any]
    start: Any

    def html(self) -> str:
        place = self.values.index(self.start)
        if isinstance(self.control, Choice):
            options = "".join(
                f'<option value="{i}"{" selected" if i == place else ""}>{escape(value)}</option>'
                for i, value in enumerate(self.values)
            )
            field = f'<select data-size="{len(self.values)}">{options}</select>'
        else:
            labels = escape(json.dumps([f"{value:g}" for value in self.values]))
            field = (
                f'<input type="range" max="{len(self.values) - 1}" value="{place}"'
                f' data-size="{len(self.values)}" data-labels="{labels}">'
                f'<span class="course-value" aria-hidden="true">{self.start:g}</span>'
            )
        return f"<label><span>{escape(self.control.label)}</span>{field}</label>"


@dataclass(frozen=True)
class Frames:
    """A PNG for each point of the grid, with the last axis changing fastest."""

    axes: dict[str, Axis]
    pictures: tuple[bytes, ...] = ()

    def points(self) -> list[dict[str, Any]]:
        values = itertools.product(*(axis.values for axis in self.axes.values()))
        return [dict(zip(self.axes, point, strict=True)) for point in values]

    def html(self, alt: str, address: Callable[[bytes], str]) -> str:
        """The controls and the picture. `address` says where a page finds a PNG."""
        addresses = [address(picture) for picture in self.pictures]
        first = addresses[self.points().index({n: a.start for n, a in self.axes.items()})]
        controls = "".join(axis.html() for axis in self.axes.values())
        return (
            f'<div class="course-widget" data-frames="{escape(" ".join(addresses))}">'
            f'<div class="course-controls">{controls}</div>'
            f'<img alt="{escape(alt)}" src="{escape(first)}"></div>'
        )


def coarse_grid(
    controls: Mapping[str, Control], starts: Mapping[str, Any], most: int
) -> dict[str, Axis]:
    """At most `most` points: whole menus first, and then the sliders in equal shares."""
    sizes = dict.fromkeys(controls, 1)

    def can_grow(name: str) -> bool:
        grown = math.prod((sizes | {name: sizes[name] + 1}).values())
        return sizes[name] < len(controls[name].values) and grown <= most

    while growing := list(filter(can_grow, sizes)):
        sizes[min(growing, key=lambda n: (not isinstance(controls[n], Choice), sizes[n]))] += 1
    return {n: _thin(c, starts.get(n, c.start), sizes[n]) for n, c in controls.items()}


def _thin(control: Control, start: Any, size: int) -> Axis:
    """Evenly spaced values. Each that must stay replaces the nearest, an end only if it must."""
    places = np.linspace(0, len(control.values) - 1, size).round().astype(int).tolist()
    wanted = [control.values.index(value) for value in dict.fromkeys([start, *control.keep])][:size]
    ends = (0, len(control.values) - 1)
    for new in sorted(set(wanted) - set(places)):
        spare = [
            (place in ends, abs(place - new), place) for place in places if place not in wanted
        ]
        places[places.index(min(spare)[-1])] = new
    return Axis(control, [control.values[place] for place in sorted(places)], start)


def _draw(name: str, settings: dict[str, Any]) -> bytes:
    return _widgets()[name].png(**settings)


def draw_frames(notebooks: Iterable[nbformat.NotebookNode], most: int) -> dict[WidgetCall, Frames]:
    """The frames of every widget in these lectures, drawn on all cores."""
    outputs = (o for notebook in notebooks for c in notebook.cells for o in c.get("outputs", []))
    grids = {
        call: Frames(coarse_grid(_widgets()[call.name].controls, dict(call.settings), most))
        for call in filter(None, map(WidgetCall.behind, outputs))
    }
    jobs = [(c.name, dict(c.settings) | p) for c, grid in grids.items() for p in grid.points()]
    if len(jobs) <= 40:  # Starting the workers would take longer.
        pictures = list(itertools.starmap(_draw, jobs))
    else:
        with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
            drawn = pool.map(_draw, *zip(*jobs, strict=True), chunksize=10)
            pictures = list(tqdm(drawn, "Drawing frames", len(jobs), leave=False, disable=None))
    rest = iter(pictures)
    return {
        call: replace(grid, pictures=tuple(itertools.islice(rest, len(grid.points()))))
        for call, grid in grids.items()
    }
