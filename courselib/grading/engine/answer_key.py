"""A check's key: the right answers to its public examples, and what each known mistake gives."""

import ast
import os
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from courselib.checks.check import Check
from courselib.checks.criteria import Drawn
from courselib.checks.expected import Near, centre, matches
from courselib.checks.feedback.known import Symptoms
from courselib.checks.key import KEYS, from_literal, pack_keys, packed_texts, to_literal
from courselib.checks.rules import RuledOut, unwatched
from courselib.checks.subject import Local
from courselib.course import Course
from courselib.files import digest
from courselib.grading.specimens import Specimen
from courselib.links import Contents
from courselib.notebook.cells import Cell, Role
from courselib.notebook.key_text import KEY, KEY_HEADING
from courselib.notebook.reading import Ungradable, read_cells
from courselib.notebook.statements import statements

_NO_KEY = (SyntaxError, ValueError, LookupError, TypeError, zlib.error)  # from a damaged or old one


def symptoms(check: Check, specimens: Sequence[Specimen]) -> list[Symptoms]:
    """Runs the staff's own wrong answers, in this process."""
    found = []
    for specimen in specimens:
        if specimen.mistake and specimen.function == check.name:
            namespace: dict[str, Any] = {"__name__": "specimen"}
            exec(specimen.source, namespace)
            work = check.under_test(Local(namespace, quiet=True))
            try:
                results = list(work.results(check.public_trials[:1]))
            except RuledOut:
                continue  # the rule's own message names it
            namespace[check.name] = unwatched(namespace[check.name])  # watching is slow
            results += work.results(check.public_trials[1:])
            found.append(Symptoms.of(specimen.mistake, results))
    return [each for each in found if each.outcomes]


def released_symptoms(
    check: Check, specimens: Sequence[Specimen], release: Path
) -> list[Symptoms] | None:
    """Those in this notebook's key, if it is up to date. To work them out again takes seconds."""
    with suppress(OSError, Ungradable, *_NO_KEY):
        for cell in read_cells(release.read_bytes()):
            if block := KEY.search(cell.text):
                old = _keys_in(block[0])[check.name]
                if _same_basis(old, _basis(check, specimens)):
                    return [Symptoms.from_literal(each, check.public) for each in old["mistakes"]]
    return None


def key(check: Check, specimens: Sequence[Specimen], links: Mapping[str, str]) -> dict[str, Any]:
    mistakes = (each.mistake for each in _mistakes_of(check, specimens))
    cited = {check.lecture, *(mistake.lecture for mistake in mistakes if mistake)}
    return _basis(check, specimens) | {
        "mistakes": [each.to_literal() for each in symptoms(check, specimens)],
        "links": {section: links[section] for section in sorted(cited & links.keys())},
    }


def _basis(check: Check, specimens: Sequence[Specimen]) -> dict[str, Any]:
    """What an unstable wrong answer gives differs between machines, so drift is judged by this."""
    return {
        "from": digest(repr(_mistakes_of(check, specimens)).encode())[:12],
        "expected": [to_literal(trial.expected) for trial in check.public_trials],
    }


def _mistakes_of(check: Check, specimens: Sequence[Specimen]) -> list[Specimen]:
    return [each for each in specimens if each.mistake and each.function == check.name]


def with_keys(
    cells: Sequence[Cell],
    checks: Mapping[str, Check],
    specimens: Sequence[Specimen],
    course: Course,
) -> dict[str, str]:
    """By its id, the text of the cell that holds the keys of one notebook's checks.

    They follow the first import of the checks. So a check cell stays short where nothing is
    folded, and in Validate's dialog, which shows a failing cell's whole text above its message.
    """
    if not (tests := [cell for cell in cells if cell.id in checks]):
        return {}
    folder = Path(os.path.relpath(course.lectures, course.assignments / "NAME")).as_posix()
    places = Contents.of(course.lectures).places
    links = {number: f"{folder}/{place.address}" for number, place in places.items()}
    keys = {checks[test.id].name: key(checks[test.id], specimens, links) for test in tests}
    block = f'\n{KEY_HEADING}\n{KEYS} = (\n    "{pack_keys(keys)}"\n)'
    above = cells[: cells.index(tests[0]) + 1]
    ours = (cell for cell in above if cell.kind == "code" and cell.role in (Role.GIVEN, Role.TEST))
    imports = ((cell, line) for cell in ours if (line := _end_of_imports(cell.starter)))
    cell, line = next(imports, (tests[0], 0))
    lines = cell.starter.split("\n")
    return {cell.id: "\n".join([*lines[:line], block, *lines[line:]])}


def same_key(*blocks: str) -> bool:
    """Whether two cells' keys differ in nothing but the last digits."""
    try:
        old, new = map(_keys_in, blocks)
        return old.keys() == new.keys() and all(
            old[name]["links"] == new[name]["links"] and _same_basis(old[name], new[name])
            for name in old
        )
    except _NO_KEY:
        return False


@lru_cache(maxsize=4)
def _keys_in(block: str) -> dict[str, dict[str, Any]]:
    packed = ast.literal_eval(block.partition(f"{KEYS} = ")[2])
    return {name: ast.literal_eval(text) for name, text in packed_texts(packed).items()}


def _end_of_imports(source: str) -> int:
    """The last line of the run of imports that has one of the checks, or 0 if there is none."""
    end = 0
    for statement in statements(source):
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            if end:
                break
        elif end or "courselib.checks" in ast.unparse(statement):
            end = statement.end_lineno or 0
    return end


def _same_basis(old: dict[str, Any], new: dict[str, Any]) -> bool:
    before, after = (from_literal(tuple(each["expected"])) for each in (old, new))
    return old["from"] == new["from"] and _same(before, after)


def _same(before: Any, after: Any) -> bool:
    if type(before) is not type(after):
        return False
    if isinstance(after, Near):
        if before.value.shape != after.value.shape or not matches(centre(before), after):
            return False
        with np.errstate(invalid="ignore"):
            widths = (before.high - before.low, after.high - after.low)
        return bool(np.allclose(*widths, rtol=0.05, atol=0, equal_nan=True))
    if isinstance(after, dict):
        return before.keys() == after.keys() and all(_same(before[k], after[k]) for k in after)
    if isinstance(after, tuple):
        return len(before) == len(after) and all(map(_same, before, after))
    if isinstance(after, Drawn):
        return len(before.series) == len(after.series) and after.accepts(before.series)
    return bool(before == after)
