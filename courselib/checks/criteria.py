"""Right answers that are not numbers: a plot's data, a label's words, a choice, a form."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from courselib.checks.values import as_numbers

POINT_TOLERANCE = 1e-4  # of the range of the data along each axis
CURVE_TOLERANCE = 1e-2
CURVE_POINTS = 20  # so many make a curve, which may be drawn on another grid


class Criterion(ABC):
    """Its fields are Python literals, so that it can stand in a key."""

    @abstractmethod
    def accepts(self, answer: Any) -> bool: ...


@dataclass(frozen=True)
class Drawn(Criterion):
    """Each of these series is in the plot, in any order and style. There may be others."""

    series: list[list[list[float]]]

    def accepts(self, answer: Any) -> bool:
        return not self.missing(answer)

    def missing(self, answer: Any) -> list[np.ndarray]:
        drawn = map(as_numbers, answer if isinstance(answer, list) else ())
        theirs = [p for p in drawn if p is not None and p.ndim == 2 and p.shape[1] == 2 and len(p)]
        ours = map(np.array, self.series)
        return [points for points in ours if not any(_same_series(points, p) for p in theirs)]

    def __str__(self) -> str:
        return "; ".join(map(series_in_words, self.series)) or "no data"


@dataclass(frozen=True)
class Wording(Criterion):
    """These words, whatever their case and spacing. An empty text asks for nothing."""

    text: str

    def accepts(self, answer: Any) -> bool:
        return not self.text or _folded(str(answer)) == _folded(self.text)

    def __str__(self) -> str:
        return repr(self.text) if self.text else "any"


@dataclass(frozen=True)
class Options(Criterion):
    """One of the options or, with `several`, any of them. With `right`, exactly those."""

    options: tuple[str, ...]
    several: bool
    right: tuple[str, ...] | None = None

    def accepts(self, answer: Any) -> bool:
        chosen = self.chosen(answer)
        if chosen is None or (len(chosen) != 1 and not self.several):
            return False
        return self.right is None or chosen == self.right

    def chosen(self, answer: Any) -> tuple[str, ...] | None:
        """The options meant by "b", "(B)", "a, c", "ac" or ["c", "a"]; None if it is unclear."""
        known = {_folded(option): option for option in self.options}
        items = answer if isinstance(answer, list | tuple | set | np.ndarray) else [answer]
        words: list[str] = []
        for item in map(str, np.ravel(items) if isinstance(items, np.ndarray) else items):
            if _folded(item) in known:
                words.append(_folded(item))
                continue
            for word in re.findall(r"\w+", item.casefold()) or [item]:
                if word != "and":
                    words += [word] if word in known else list(word) or [word]
        if answer is None or not known.keys() >= set(words):
            return None
        return tuple(sorted({known[word] for word in words}))

    def __str__(self) -> str:
        listed = ", ".join(map(repr, self.options))
        return f"a list of any of {listed}" if self.several else f"one of {listed}"


@dataclass(frozen=True)
class Form(Criterion):
    """All that a visible check may know of a variable: what kind of value it must hold."""

    shape: tuple[int, ...] | None = None  # of numbers
    labelled: bool = False
    plot: bool = False

    def accepts(self, answer: Any) -> bool:
        if self.shape is not None:
            numbers = as_numbers(answer)
            return numbers is not None and numbers.squeeze().shape == self.shape
        if self.plot:
            return isinstance(answer, dict) and answer.keys() == {"data", "labels"}
        return isinstance(answer, dict) if self.labelled else answer is not None

    def __str__(self) -> str:
        if self.shape is not None:
            return f"an array of shape {self.shape}" if self.shape else "a number"
        if self.plot:
            return "a Matplotlib axes, or a figure with one"
        return "a Series, DataFrame or dict" if self.labelled else "a value"


def series_in_words(series: Any) -> str:
    points = np.asarray(series)
    (left, low), (right, high) = points.min(axis=0), points.max(axis=0)
    return f"{len(points)} points, x from {left:.4g} to {right:.4g}, y from {low:.4g} to {high:.4g}"


def _folded(text: str) -> str:
    return "".join(text.casefold().split())


def _same_series(ours: np.ndarray, theirs: np.ndarray) -> bool:
    span = np.where(np.ptp(ours, axis=0) > 0, np.ptp(ours, axis=0), np.abs(ours[0]) + 1e-12)
    ours, theirs = (p[np.lexsort(np.round(p / span, 6).T[::-1])] for p in (ours, theirs))
    if ours.shape == theirs.shape and np.all(np.abs(ours - theirs) <= POINT_TOLERANCE * span):
        return True
    if min(len(ours), len(theirs)) < CURVE_POINTS or np.any(np.diff(ours[:, 0]) <= 0):
        return False
    ends = np.abs(ours[[0, -1], 0] - theirs[[0, -1], 0]) <= CURVE_TOLERANCE * span[0]
    # The finer of the two is read at the points of the coarser. Scattered data fails this, as the
    # finer must also stay close to the coarser between them.
    coarse, fine = sorted((ours, theirs), key=len)
    at_points = np.abs(np.interp(coarse[:, 0], *fine.T) - coarse[:, 1])
    between = np.abs(np.interp(fine[:, 0], *coarse.T) - fine[:, 1])
    near = max(at_points.max(), between.max() / 5) <= CURVE_TOLERANCE * span[1]
    return bool(ends.all() and near)
