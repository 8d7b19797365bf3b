"""Series, frames and plots as dicts of plain data, so that they are compared by label."""

import base64
import io
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import numpy as np

PICTURE_PIXELS = 640


class Plot(dict[str, Any]):
    """One axes: its "data", a list of arrays of points, and its "labels", a dict of texts."""


def as_labelled(value: Any) -> Any:
    """`value` with each Series, DataFrame or plot in it turned into a dict."""
    # Whoever made such a value has imported its package, so no one else pays for the import.
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(value, pandas.Series):
        return _by_label(zip(value.index, map(_cell, value.tolist()), strict=True))
    if pandas and isinstance(value, pandas.DataFrame):
        return _by_label((name, as_labelled(column)) for name, column in value.items())
    if figure := figure_of(value):
        own = [value] if hasattr(value, "get_xlabel") else figure.axes
        plots = tuple(_plot(axes) for axes in own if axes.get_label() != "<colorbar>")
        return plots[0] if len(plots) == 1 else plots
    if type(value) in (list, tuple):
        return type(value)(map(as_labelled, value))
    if type(value) is dict:
        return {key: as_labelled(item) for key, item in value.items()}
    return value


def figure_of(value: Any) -> Any:
    """The figure that `value` is or is part of, or else None."""
    artist = sys.modules.get("matplotlib.artist")
    return value.figure if artist and isinstance(value, artist.Artist) else None


def drawing(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, made to return what it drew, even if it only shows it."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        with _own_figures() as drawn:
            answer = function(*args, **kwargs)
        items = answer if isinstance(answer, tuple | list) else [answer]
        return next(filter(None, map(figure_of, items)), drawn[-1] if drawn else answer)

    return call


def png(value: Any) -> str:
    """A picture of a plot, in base64. It is empty for any other value."""
    if not (figure := figure_of(value)):
        return ""
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=PICTURE_PIXELS / max(figure.get_size_inches()))
    return base64.b64encode(stream.getvalue()).decode("ascii")


@contextmanager
def _own_figures() -> Iterator[list[Any]]:
    """Afterwards the list has the figures that the body drew on, and pyplot has none of them."""
    from matplotlib import pyplot

    drawn: list[Any] = []
    before, show = set(pyplot.get_fignums()), pyplot.show
    pyplot.show = lambda *args, **kwargs: None  # in a notebook, showing a figure closes it
    pyplot.figure()
    try:
        yield drawn
    finally:
        pyplot.show = show
        for figure in map(pyplot.figure, sorted(set(pyplot.get_fignums()) - before)):
            if figure.axes:
                drawn.append(figure)
            pyplot.close(figure)


def _by_label(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    found = defaultdict(list)
    for label, item in pairs:
        found[_label(label)].append(item)
    return {label: items[0] if len(items) == 1 else tuple(items) for label, items in found.items()}


def _label(label: Any) -> Any:
    if isinstance(label, tuple):
        return tuple(map(_label, label))
    label = label.item() if isinstance(label, np.generic) else label
    return label if isinstance(label, int | float | str) and np.all(label == label) else str(label)


def _cell(item: Any) -> Any:
    """None stands for every kind of missing value."""
    if np.ndim(item):
        return item
    return None if sys.modules["pandas"].isna(item) else _label(item)


def _plot(axes: Any) -> Plot:
    legend = axes.get_legend()
    ticks = [tick.get_text() for tick in [*axes.get_xticklabels(), *axes.get_yticklabels()]]
    labels = {
        "x label": axes.get_xlabel(),
        "y label": axes.get_ylabel(),
        "title": axes.get_title() or axes.get_title("left") or axes.figure.get_suptitle(),
        "legend": ", ".join(sorted(text.get_text() for text in legend.texts)) if legend else "",
        "categories": ", ".join(tick for tick in ticks if tick[:1].isalpha()),
    }
    series = map(_as_points, _series(axes))
    finite = (points[np.isfinite(points).all(axis=1)] for points in series if len(points))
    return Plot(data=[points for points in finite if len(points)], labels=labels)


def _as_points(points: Any) -> np.ndarray:
    return np.ma.filled(np.ma.asarray(points, dtype=float), np.nan)


def _series(axes: Any) -> Iterator[Any]:
    """The points of each line, scatter and set of bars. A bar is the middle of its far end."""
    yield from (line.get_xydata() for line in axes.lines)
    for collection in axes.collections:
        if hasattr(collection, "get_segments"):
            yield [point for segment in collection.get_segments() for point in segment]
        elif type(collection).__name__ == "PathCollection":
            yield collection.get_offsets()
    for bars in axes.containers:
        if getattr(bars, "orientation", None) == "horizontal":
            yield [(bar.get_x() + bar.get_width(), bar.get_center()[1]) for bar in bars]
        elif hasattr(bars, "patches"):
            yield [(bar.get_center()[0], bar.get_y() + bar.get_height()) for bar in bars]
