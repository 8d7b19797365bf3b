"""Slips in a source notebook that would hand students what they should not have."""

import ast
import difflib
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from courselib.course import CourseError
from courselib.notebook.cells import Cell, Role
from courselib.notebook.statements import statements

_REGIONS = {
    "SOLUTION": (Role.ANSWER, Role.WRITTEN),
    "HIDDEN TESTS": (Role.TEST,),
    "MARK SCHEME": (Role.TASK, Role.WRITTEN),
}
_MARKERS = [f"{edge} {region}" for region in _REGIONS for edge in ("BEGIN", "END")]
_MEANT_AS_MARKER = re.compile(
    r"(BEGIN|START|END|STOP)( OF)?( THE)? ?(SOLUTION|HIDDEN|MARK ?SCHEME)"
)
_ONLY_WHEN_HIDDEN = re.compile(r"^\s*(@\w+\.(reference|aspect)\b|\w+\.seed\s*=)", re.MULTILINE)
_LITTER = ("__pycache__", "Thumbs.db", "desktop.ini")


def check_folder(source: Path) -> None:
    for path in sorted(source.parent.iterdir()):
        if path != source and not is_litter(path):
            raise CourseError(
                f"solutions/{source.parent.name}/{path.name} would be released to students: move "
                "it out of that folder (data can go in a cell, or come from courselib.datasets)."
            )


def is_litter(path: Path) -> bool:
    return path.name.startswith(".") or path.name in _LITTER


def check_markers(notebook: Any, name: str) -> None:
    """Grading needs this too: feedback may quote whatever part of a test is not hidden."""
    _refuse_faults(notebook, name, _marker_faults)


def check_buildable(notebook: Any, name: str) -> None:
    repeats = Counter(Cell.of(cell, cell).id for cell in notebook.cells)
    earlier: dict[str, str] = {}

    def faults(cell: Cell) -> Iterator[str]:
        yield from _marker_faults(cell)
        if not cell.id or repeats[cell.id] > 1:
            yield "it needs an id of its own (saving it in JupyterLab gives it one)"
        if cell.role is Role.TEST:
            yield from _test_faults(cell, earlier)

    _refuse_faults(notebook, name, faults)


def _refuse_faults(notebook: Any, name: str, faults: Callable[[Cell], Iterator[str]]) -> None:
    for number, node in enumerate(notebook.cells, start=1):
        cell = Cell.of(node, node)
        for fault in faults(cell):
            raise CourseError(f"{name}, cell {number} ({cell.id}): {fault}.")


def _marker_faults(cell: Cell) -> Iterator[str]:
    inside = None
    for line in cell.source.split("\n"):
        marker = next((marker for marker in _MARKERS if marker in line), None)
        if marker is None:
            if meant := _near_miss(line, cell.kind):
                yield f"{line.strip()!r} is not a marker; did you mean {meant!r}?"
            continue
        edge, region = marker.split(" ", 1)
        if cell.role not in _REGIONS[region]:
            yield f"{marker!r} is in a cell that nbgrader's toolbar does not mark for it"
        if inside != (region if edge == "END" else None):
            yield f"{marker!r} has no partner"
        inside = region if edge == "BEGIN" else None
    if inside:
        yield f"'BEGIN {inside}' has no partner"


def _near_miss(line: str, kind: str) -> str | None:
    is_comment = line.lstrip().startswith(("#", "=")) or (kind != "code" and len(line) < 40)
    words = " ".join(re.findall("[A-Z]+", line.upper()))
    nearest = difflib.get_close_matches(words, _MARKERS, n=1, cutoff=0)[0] if is_comment else None
    if nearest is None or (kind != "code" and words in _REGIONS):  # a heading: "## Solution"
        return None
    similar = difflib.SequenceMatcher(None, words, nearest).ratio() >= 0.8
    return nearest if similar or _MEANT_AS_MARKER.match(words) else None


def _test_faults(cell: Cell, earlier: dict[str, str]) -> Iterator[str]:
    pattern = r"^[^\n]*BEGIN HIDDEN TESTS(.*?)END HIDDEN TESTS[^\n]*$"
    visible = re.sub(pattern, "", cell.source, flags=re.MULTILINE | re.DOTALL)
    if found := _ONLY_WHEN_HIDDEN.search(visible):
        yield f"{found[1]!r} is outside the hidden tests"
    if not re.search(r"\bCheck\(", cell.source):
        return
    if not re.search(r"^\w+\.score\(\)\s*\Z", visible, re.MULTILINE):
        yield "a cell with a Check must end in `check.score()`"
    # A later problem may call this one's reference, which must still find its own helpers.
    for name in _hidden_names(cell.source) - _hidden_names(visible):
        if earlier.setdefault(name, cell.id) != cell.id:
            yield f"its hidden tests define {name}, as those of {earlier[name]} do; rename one"


def _hidden_names(source: str) -> set[str]:
    """Top-level helpers. What a decorator registers is never looked up by its name."""
    names = set()
    for node in statements(source):
        if isinstance(node, ast.FunctionDef) and not node.decorator_list:
            names.add(node.name)
        elif isinstance(node, ast.Assign):
            names |= {target.id for target in node.targets if isinstance(target, ast.Name)}
    return names
