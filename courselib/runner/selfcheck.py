"""`course check`: the visible checks, run on a saved notebook the way that the grader runs them."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from courselib.checks.check import Check
from courselib.checks.marking import review
from courselib.checks.rules import RuledOut
from courselib.checks.subject import Stopped
from courselib.checks.verdict import Verdict
from courselib.course import Course, CourseError
from courselib.notebook.cells import Cell, Role
from courselib.notebook.reading import Ungradable, read_cells
from courselib.notebook.repair import MAYBE_ELSEWHERE, NOT_FOUND, Rebuilt, rebuild
from courselib.runner.launch import GraderFault, Launcher
from courselib.runner.limits import Limits
from courselib.runner.session import Session, TooLong, Usage
from courselib.runner.trusted_tests import TrustedTests, describe_failure


@dataclass(frozen=True)
class Checked:
    assignment: str
    verdicts: dict[str, Verdict]  # of each problem and written answer; no message means no fault
    repairs: tuple[str, ...]


def check_notebook(path: Path) -> Checked:
    try:
        name, cells, rebuilt = _recognise(path)
        with closing(Launcher(Limits())) as launcher, Session(launcher, Usage()) as session:
            return Checked(name, dict(_verdicts(cells, rebuilt, session)), rebuilt.repairs)
    except Ungradable as error:
        raise CourseError(f"{path.name} is not fit to hand in: {error}.") from error
    except TooLong as error:
        raise CourseError(f"{path.name} is not fit to hand in: it {error}.") from error
    except GraderFault as error:
        raise CourseError(f"{path.name} could not be checked: {error}.") from error


def _recognise(path: Path) -> tuple[str, list[Cell], Rebuilt]:
    """Match the notebook with an untouched release, whatever the file is called by now."""
    handed = read_cells(path.read_bytes())
    courses = [Course.packaged()]
    with suppress(CourseError):
        courses.insert(0, Course.here())
    releases = [file for course in courses for file in sorted(course.assignments.glob("*/*.ipynb"))]
    releases.sort(key=lambda release: release.stem not in path.stem)
    # Last comes its own metadata, for an assignment that reached the student by itself.
    for release in [*releases, path]:
        with suppress(Ungradable, ValueError, LookupError):
            cells = [Cell.of(cell, cell) for cell in json.loads(release.read_bytes())["cells"]]
            return release.stem, cells, rebuild(cells, handed)
    raise Ungradable("it is not the notebook of any assignment of this course")


def _verdicts(
    cells: Sequence[Cell], rebuilt: Rebuilt, session: Session
) -> Iterator[tuple[str, Verdict]]:
    tests = TrustedTests(cells, hidden=False)
    tests.begin(session)
    for step in rebuilt.steps:
        if step.runs:
            session.run_cell(step.text, keep=False)
        if step.cell and step.cell.role is Role.TEST:
            yield _run_test(step.cell, tests, session)
        elif step.cell and step.cell.role is Role.WRITTEN:
            blank = _is_blank(step.text, step.cell.starter)
            yield step.cell.id, Verdict(messages=("No answer yet.",) * blank, attempted=not blank)


def _is_blank(text: str, starter: str) -> bool:
    """Someone may have worked in the release itself, whose starter text is then their answer."""
    is_prompt = re.search(r"YOUR (ANSWER|CODE) HERE|\A\s*\Z", starter)
    return text.startswith((NOT_FOUND, MAYBE_ELSEWHERE)) or (text == starter and bool(is_prompt))


def _run_test(cell: Cell, tests: TrustedTests, session: Session) -> tuple[str, Verdict]:
    found = [(cell.id, Verdict())]

    def host(check: Check) -> None:
        found.append((check.name, review(check, session, check.symptoms)))

    session.begin_problem()
    try:
        tests.run(cell, host)
    except (Exception, Stopped, RuledOut) as error:
        return cell.id, describe_failure(error, cell)
    return found[-1]
