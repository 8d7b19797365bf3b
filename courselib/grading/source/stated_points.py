"""The points that an assignment's text states, held to the points that its cells carry."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from math import isclose

from courselib.notebook.cells import Cell, Role

_NUMBER = r"\d+(?:\.\d+)?"
_POINTS = re.compile(
    rf"[(\[]({_NUMBER}) *(?:points?|pts?\.?|marks?)(?: *[,;-][^)\]\n]*)?[)\]]", re.IGNORECASE
)
_HEADING_OR_POINTS = re.compile(
    rf"^ *```(?s:.*?)^ *```|^(?P<hashes>#{{1,6}}) .*|{_POINTS.pattern}",
    re.IGNORECASE | re.MULTILINE,
)
_TOTAL = re.compile(
    rf"There\s+are\s+({_NUMBER})\s+points"
    rf"(?::\s+({_NUMBER})\s+for\s[^.]*?\band\s+({_NUMBER})\s+for\s[^.]*?\bwritten)?"
)
_BREAKDOWN = re.compile(r"^\*\*Points\.\*\*(?:.+\n?)+", re.MULTILINE)
_ASPECT = re.compile(rf"""\.aspect\(\s*(["'])(.+?)\1,\s*points=({_NUMBER})""")
_IN_TEXT = 7  # below every level of heading


@dataclass(frozen=True)
class Misstatement:
    cell: int  # its place in the notebook
    stated: float
    carried: float
    span: tuple[int, int] | None  # of the one number at fault, where that is certain


@dataclass(frozen=True)
class _Label:
    """A heading, or points in brackets, or both."""

    cell: int
    level: int
    points: re.Match[str] | None


def misstatements(cells: Sequence[Cell]) -> list[Misstatement]:
    """Of one notebook."""
    labels = list(_labels(cells))
    found = [*_in_headings(cells, labels), *_in_parts(cells, labels)]
    found += [*_in_totals(cells), *_in_breakdowns(cells)]
    return [each for each in found if each.carried and not isclose(each.stated, each.carried)]


def corrected(cells: Sequence[Cell]) -> dict[int, str]:
    """The new text of each cell that states a number which the cells settle."""
    texts: dict[int, str] = {}
    certain = [(each.span, each) for each in misstatements(cells) if each.span]
    for (start, end), each in sorted(certain, key=lambda pair: pair[0], reverse=True):
        text = texts.get(each.cell, cells[each.cell].source)
        texts[each.cell] = f"{text[:start]}{each.carried:g}{text[end:]}"
    return texts


def _statements(cells: Sequence[Cell]) -> Iterator[tuple[int, str]]:
    for place, cell in enumerate(cells):
        if cell.kind == "markdown" and cell.role in (Role.GIVEN, Role.TASK):
            yield place, cell.source


def _labels(cells: Sequence[Cell]) -> Iterator[_Label]:
    for place, text in _statements(cells):
        for found in _HEADING_OR_POINTS.finditer(text):
            if not found[0].lstrip().startswith("```"):
                level = len(found["hashes"] or "") or _IN_TEXT
                yield _Label(place, level, _POINTS.search(text, *found.span()))


def _carried(cells: Sequence[Cell], start: _Label, later: Sequence[_Label]) -> float:
    """The points from this label to the next of its rank."""
    end = next((label.cell for label in later if label.level <= start.level), len(cells))
    return sum(cell.points for cell in cells[start.cell : end])


def _in_headings(cells: Sequence[Cell], labels: Sequence[_Label]) -> Iterator[Misstatement]:
    for at, label in enumerate(labels):
        if label.points and label.level < _IN_TEXT:
            stated, later = float(label.points[1]), labels[at + 1 :]
            scored = [each for each in later if each.points]
            section = _carried(cells, label, later)
            # Some authors let a problem run on under headings that state no points, and some start
            # the next under a lower heading, or in bold.
            others = (
                _carried(cells, each, scored) for each in (label, replace(label, level=_IN_TEXT))
            )
            readings = {section, *others} - {0}
            if not any(isclose(stated, reading) for reading in readings):
                span = label.points.span(1) if len(readings) == 1 else None
                yield Misstatement(label.cell, stated, section, span)


def _in_parts(cells: Sequence[Cell], labels: Sequence[_Label]) -> Iterator[Misstatement]:
    """Parts with no graded cell between them, as in (a) and (b) of one question, add up."""

    def question(at: int) -> tuple[int, int, bool]:
        headings = sum(label.level < _IN_TEXT for label in labels[: at + 1])
        graded = sum(cell.points > 0 for cell in cells[: labels[at].cell])
        return headings, graded, labels[at].level == _IN_TEXT

    for (_, _, in_text), group in groupby(range(len(labels)), question):
        places = list(group)
        if in_text:
            stated = sum(float(found[1]) for at in places if (found := labels[at].points))
            carried = _carried(cells, labels[places[0]], labels[places[-1] + 1 :])
            yield Misstatement(labels[places[0]].cell, stated, carried, None)


def _in_totals(cells: Sequence[Cell]) -> Iterator[Misstatement]:
    """As in "There are 100 points: 85 for code and 15 for written answers", in the introduction."""
    first = next((at for at, cell in enumerate(cells) if cell.role is not Role.GIVEN), 0)
    total = sum(cell.points for cell in cells)
    tested = sum(cell.points for cell in cells if cell.role is Role.TEST)
    for place, text in _statements(cells[:first]):
        if (found := _TOTAL.search(text)) and not text[found.end() :][:1].isalnum():
            for group, carried in enumerate((total, tested, total - tested), start=1):
                if found[group]:
                    yield Misstatement(place, float(found[group]), carried, found.span(group))


def _in_breakdowns(cells: Sequence[Cell]) -> Iterator[Misstatement]:
    """As in "**Points.** Ordinary data 7; impossible data 3.", above a check with those aspects."""
    breakdowns = [
        (at, found) for at, text in _statements(cells) if (found := _BREAKDOWN.search(text))
    ]
    for (place, found), (end, _) in zip(breakdowns, [*breakdowns[1:], (None, None)], strict=False):
        test = next((cell for cell in cells[place:end] if cell.role is Role.TEST), None)
        aspects = _ASPECT.findall(test.source) if test else []
        if len({name for _, name, _ in aspects}) < len(aspects):
            continue
        for _, name, points in aspects:
            words = r"\s+".join(map(re.escape, name.split()))
            item = re.compile(
                rf"(?:\*\*|;)\s*{words}(?:\s+\([^)]*\))?:?\s+({_NUMBER})", re.IGNORECASE
            )
            if stated := item.search(found.string, *found.span()):
                yield Misstatement(place, float(stated[1]), float(points), stated.span(1))
