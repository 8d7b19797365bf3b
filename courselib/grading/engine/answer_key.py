"""A check's key: the right answers to its public examples, and what each known mistake gives."""

import ast
import hashlib
import os
import zlib
from collections.abc import Mapping, Sequence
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
from courselib.grading.specimens import Specimen
from courselib.links import Contents
from courselib.notebook.cells import Cell, Role
from courselib.notebook.key_text import KEY_HEADING
from courselib.notebook.statements import statements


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


def key(check: Check, specimens: Sequence[Specimen], links: Mapping[str, str]) -> dict[str, Any]:
    # What an unstable wrong answer gives differs between machines, so drift is judged by `from`.
    own = [s for s in specimens if s.mistake and s.function == check.name]
    cited = {check.lecture, *(specimen.mistake.lecture for specimen in own if specimen.mistake)}
    return {
        "from": hashlib.sha256(repr(own).encode()).hexdigest()[:12],
        "expected": [to_literal(trial.expected) for trial in check.public_trials],
        "mistakes": [each.to_literal() for each in symptoms(check, own)],
        "links": {section: links[section] for section in sorted(cited & links.keys())},
    }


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
        packed = (ast.literal_eval(block.partition(f"{KEYS} = ")[2]) for block in blocks)
        old, new = map(packed_texts, packed)
        return old.keys() == new.keys() and all(
            _same_key(ast.literal_eval(old[name]), ast.literal_eval(new[name])) for name in old
        )
    except (SyntaxError, ValueError, LookupError, TypeError, zlib.error):
        return False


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


def _same_key(old: dict[str, Any], new: dict[str, Any]) -> bool:
    before, after = (from_literal(tuple(each["expected"])) for each in (old, new))
    return all(old[field] == new[field] for field in ("from", "links")) and _same(before, after)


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
