"""Slips in a source notebook that would hand students what they should not have."""

import ast
import difflib
import re
from collections.abc import Iterator, Mapping, Sequence

from courselib.course import CourseError
from courselib.grading.source.stated_points import misstatements
from courselib.notebook.cells import Cell, Role
from courselib.notebook.markers import HIDDEN_TESTS, MARK_SCHEME, MARKERS, REGIONS, SOLUTION, Region
from courselib.notebook.statements import statements
from courselib.notebook.writing import Node

_ROLES = {
    SOLUTION: (Role.ANSWER, Role.WRITTEN),
    HIDDEN_TESTS: (Role.TEST, Role.WRITTEN),
    MARK_SCHEME: tuple(Role),
}
_MEANT_AS_MARKER = re.compile(
    r"(BEGIN|START|END|STOP)( OF)?( THE)? ?(SOLUTION|HIDDEN( TEST|$)|MARK ?SCHEME)"
)
_ONLY_WHEN_HIDDEN = re.compile(r"^\s*(@\w+\.(reference|aspect)\b|\w+\.seed\s*=)", re.MULTILINE)


def check_toolbar(nodes: Sequence[Node], name: str) -> None:
    """Refuse what nbgrader would refuse of the settings that its toolbar makes."""
    ids: set[str] = set()
    for number, node in enumerate(nodes, start=1):
        if marks := node["metadata"].get("nbgrader"):
            for fault in _toolbar_faults(marks, node["cell_type"], ids):
                raise CourseError(f"{name}, cell {number}: {fault}.")
            ids.add(marks["grade_id"])


def check_markers(cells: Sequence[Cell], name: str, anywhere: Sequence[Region]) -> None:
    """Grading needs this too: feedback may quote whatever part of a test is not hidden.

    The regions in `anywhere` may stand in a cell of any role.
    """
    for place, cell in enumerate(cells):
        # nbgrader replaces all of an answer that has no markers, so a slip there leaks nothing.
        if cell.role not in _ROLES[SOLUTION] or SOLUTION.begin in cell.source:
            for fault in _marker_faults(cell, anywhere):
                raise CourseError(f"{where(name, cells, place)}: {fault}.")
        elif with_checks(cells):
            for fault in _misspelt_markers(cell):
                raise CourseError(f"{where(name, cells, place)}: {fault}.")


def check_source(notebooks: Mapping[str, Sequence[Cell]]) -> list[str]:
    """Refuse a faulty Check. Slips that nbgrader lets by are only notes, where it has no Check."""
    notes = []
    for notebook, cells in notebooks.items():
        earlier: dict[str, str] = {}
        checks = with_checks(cells)
        slips = [(cells.index(c), fault) for c in checks for fault in _check_faults(c, earlier)]
        slips += [(at, slip) for at, cell in enumerate(cells) for slip in _misspelt_markers(cell)]
        slips += [
            (
                each.cell,
                f"its text states {each.stated:g} points, but the cells have {each.carried:g}",
            )
            for each in misstatements(cells)
        ]
        notes += [f"{where(f'{notebook}.ipynb', cells, at)}: {slip}" for at, slip in slips]
        if checks and slips:
            raise CourseError(f"{notes[-len(slips)]}.")
    return notes


def with_checks(cells: Sequence[Cell]) -> list[Cell]:
    """The test cells that hold a `Check` of ours."""
    if not any("courselib" in cell.source for cell in cells):
        return []
    return [c for c in cells if c.role is Role.TEST and re.search(r"\bCheck[(.]", c.source)]


def where(name: str, cells: Sequence[Cell], place: int) -> str:
    return f"{name}, cell {place + 1} ({cells[place].grade_id})"


def _toolbar_faults(marks: Node, kind: str, ids: set[str]) -> Iterator[str]:
    id, points = marks.get("grade_id", ""), marks.get("points", None if marks["grade"] else 0)
    if marks["schema_version"] != 3:
        yield "a newer nbgrader wrote it"
    if not (isinstance(id, str) and re.fullmatch(r"[\w-]+", id, re.ASCII)):
        yield f"its id must be letters, digits, - and _, not {id!r}"
    if id in ids:
        yield f"an earlier cell has its id, {id}"
    if not (isinstance(points, int | float) and points >= 0):
        yield f"its points must be a number, 0 or more, not {points!r}"
    if marks.get("task") and kind != "markdown":
        yield "a task must be a Markdown cell"
    if not marks.get("task") and kind == "markdown" and marks["grade"] != marks["solution"]:
        yield "a Markdown cell cannot be an autograded answer or a test"


def _misspelt_markers(cell: Cell) -> Iterator[str]:
    for line in _outside_regions(cell.source).split("\n"):
        if meant := _near_miss(line, cell.kind):
            yield f"{line.strip()!r} is not a marker; did you mean {meant!r}?"


def _marker_faults(cell: Cell, anywhere: Sequence[Region]) -> Iterator[str]:
    yield from _misspelt_markers(cell)
    lines = cell.source.split("\n")
    inside: list[Region] = []
    for line in lines:
        marker = next((marker for marker in MARKERS if marker in line), None)
        if marker is None:
            continue
        region = MARKERS[marker]
        if cell.role not in _ROLES[region] and region not in anywhere and not inside:
            yield f"{marker!r} is in a cell that nbgrader's toolbar does not mark for it"
        if marker == region.begin and region not in inside:
            inside.append(region)
        elif marker == region.end and inside[-1:] == [region]:
            inside.pop()
        else:
            yield f"{marker!r} has no partner"
    yield from (f"{region.begin!r} has no partner" for region in inside)


def _outside_regions(text: str) -> str:
    for region in REGIONS:
        text = region.replace(text)
    return text


def _near_miss(line: str, kind: str) -> str | None:
    is_comment = line.lstrip().startswith(("#", "=")) or (kind != "code" and len(line) < 40)
    words = " ".join(re.findall("[A-Z]+", line.upper()))
    if not is_comment or any(marker in line for marker in MARKERS):
        return None
    # "# Solution" is a heading, and "# Hidden tests" tells students that there are some.
    if words.removesuffix("S") in (region.name.removesuffix("S") for region in REGIONS):
        return None
    is_meant = _MEANT_AS_MARKER.match(words)
    for nearest in difflib.get_close_matches(words, MARKERS, n=1, cutoff=0 if is_meant else 0.8):
        edges = difflib.SequenceMatcher(None, words.split()[0], nearest.split()[0])
        if is_meant or edges.ratio() >= 0.6:
            return nearest
    return None


def _check_faults(cell: Cell, earlier: dict[str, str]) -> Iterator[str]:
    if found := _ONLY_WHEN_HIDDEN.search(cell.starter):
        yield f"{found[1]!r} is outside the hidden tests"
    if not re.search(r"^\w+\.score\(\)\s*\Z", cell.starter, re.MULTILINE):
        yield "a cell with a Check must end in `check.score()`"
    # A later problem may call this one's reference, which must still find its own helpers.
    for name in _helpers(cell.source) - _helpers(cell.starter):
        if earlier.setdefault(name, cell.id) != cell.id:
            yield f"its hidden tests define {name}, as those of {earlier[name]} do; rename one"


def _helpers(source: str) -> set[str]:
    """Top-level names. What a decorator registers is never looked up by its name."""
    names = set()
    for node in statements(source):
        if isinstance(node, ast.FunctionDef) and not node.decorator_list:
            names.add(node.name)
        elif isinstance(node, ast.Assign):
            names |= {target.id for target in node.targets if isinstance(target, ast.Name)}
    return names
