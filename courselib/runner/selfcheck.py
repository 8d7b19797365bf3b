"""`course check`: the visible tests, run on a saved notebook the way that the grader runs them."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from enum import Enum
from itertools import accumulate, islice
from pathlib import Path

from courselib.checks.check import Check
from courselib.checks.feedback.review import review
from courselib.checks.subject import Abort
from courselib.checks.verdict import Verdict
from courselib.course import Course, CourseError
from courselib.files import is_litter
from courselib.notebook.bindings import bindings, imported_paths
from courselib.notebook.cells import Cell, Role
from courselib.notebook.markers import CODE_STUB, TEXT_STUB
from courselib.notebook.reading import Ungradable, read_cells
from courselib.notebook.repair import Rebuilt, Step, answers_under_test, rebuild
from courselib.runner import sandbox
from courselib.runner.gaps import to_blame
from courselib.runner.launch import GraderFault, Launcher
from courselib.runner.limits import Limits
from courselib.runner.plain_tests import plain_tests, with_first_error
from courselib.runner.sandbox.proof import confinement_fault
from courselib.runner.session import Session, TooLong, Usage
from courselib.runner.setup import Setup
from courselib.runner.trusted_tests import TrustedTests, describe_failure
from courselib.working_copies import files_in

_COURSE_PACKAGES = {"courselib", "IPython", "ipywidgets", "matplotlib", "mpl_toolkits", "mpmath"}
_COURSE_PACKAGES |= {"numpy", "pandas", "PIL", "pylab", "scipy", "sympy", *sys.stdlib_module_names}
_MOST_FILES = 2_000  # looked at beside a notebook, which may lie in a home folder


class State(Enum):
    OK = "ok"
    TO_DO = "to do"
    WRONG = "wrong"
    REVIEW = "review"  # the grader would pass it to a person


@dataclass(frozen=True)
class Part:
    """A problem or a written answer."""

    title: str
    state: State
    words: str = ""


@dataclass(frozen=True)
class Checked:
    assignment: str
    parts: list[Part]
    notes: list[str]


def check_notebook(path: Path) -> Checked:
    try:
        release, cells, rebuilt = _recognise(path)
        released = {} if release == path else files_in(release.parent)
        released = {name: file for name, file in released.items() if file.suffix != ".ipynb"}
        own = {name: file for name, file in _beside(path).items() if name not in released}
        setup = Setup.of(cells, plain_tests(cells, hidden=False), released)
        setup = setup.for_student(rebuilt.steps, own)
        with closing(_launcher(setup)) as launcher, Session(launcher, Usage(), setup) as session:
            parts = list(check_parts(cells, rebuilt.steps, session))
    except Ungradable as error:
        raise CourseError(f"{path.name} is not fit to hand in: {error}.") from error
    except TooLong as error:
        raise CourseError(f"{path.name} is not fit to hand in: it {error}.") from error
    except GraderFault as error:
        raise CourseError(f"{path.name} could not be checked: {error}.") from error
    name = path.stem if release == path else release.parent.name
    return Checked(name, parts, [*rebuilt.repairs, *_reliances(cells, rebuilt.steps, list(own))])


def _launcher(setup: Setup) -> Launcher:
    """Confined where that works, so that it refuses just what the grader will."""
    if not sandbox.unavailable():
        launcher = Launcher(Limits(), confined=True, preloaded=setup.preloaded)
        if confinement_fault(launcher) is None:
            return launcher
        launcher.close()
    return Launcher(Limits(), preloaded=setup.preloaded, rehearsal=True)


def _recognise(path: Path) -> tuple[Path, list[Cell], Rebuilt]:
    """Match the notebook with an untouched release, whatever the file is called by now."""
    handed = read_cells(path.read_bytes())
    courses = [Course.packaged()]
    with suppress(CourseError):
        courses.insert(0, Course.here())
    releases = [file for course in courses for file in sorted(course.assignments.glob("*/*.ipynb"))]
    releases.sort(key=lambda r: (r.stem not in path.stem, r.parent.name != path.parent.name))
    # Last comes its own metadata, for an assignment that reached the student by itself.
    for release in [*releases, path]:
        with suppress(Ungradable, ValueError, LookupError):
            nodes = json.loads(release.read_bytes())["cells"]
            cells = [Cell.from_node(node, release.stem) for node in nodes]
            if any(cell.role is not Role.GIVEN for cell in cells):
                return release, cells, rebuild(cells, handed)
    raise Ungradable("it is not the notebook of any assignment of this course")


def _beside(notebook: Path) -> dict[str, Path]:
    """The files that they might hand in with it: those that it names first, as many as fit."""
    folder, text = notebook.absolute().parent, notebook.read_bytes()
    found = (islice(folder.glob(pattern), _MOST_FILES) for pattern in ("*", "*/*", "*/*/*"))
    paths = {path.relative_to(folder): path for level in found for path in level}
    files = [
        (name.as_posix(), path)
        for name, path in paths.items()
        if not is_litter(*name.parts) and name.parts[0] != "courselib" and path.is_file()
    ]
    files.sort(key=lambda file: (file[1].stem.encode() not in text, file[1].stat().st_size))
    totals = accumulate(path.stat().st_size for _, path in files)
    room = Limits.file_mb * 2**20
    return dict(file for file, total in zip(files, totals, strict=True) if total <= room)


def check_parts(cells: Sequence[Cell], steps: Sequence[Step], session: Session) -> Iterator[Part]:
    plain = plain_tests(cells, hidden=False)
    trusted = TrustedTests(cells, session.setup.files, hidden=False)
    trusted.begin(session)
    errors: dict[str, list[str]] = {}
    wrong_so_far: dict[str, Check] = {}
    starters = {s.cell.id for s in steps if s.cell and s.is_starter and _is_stub(s.cell.starter)}
    for at, step in enumerate(steps):
        outputs = session.run_cell(step.code, False, step.is_given) if step.runs else []
        if (cell := step.cell) is None:
            continue
        errors[cell.id] = [text for kind, text in outputs if kind == "error"]
        if cell.role is Role.WRITTEN:
            blank = step.is_blank and _is_stub(cell.starter)
            yield Part(_heading(cells, cell), State.TO_DO if blank else State.OK)
        elif cell.role is Role.TEST:
            answers = [cells[place].id for place in answers_under_test(cells, cells.index(cell))]
            if cell.id in plain:
                trace = session.run_test(plain[cell.id], explain=True)
                # Whether such a value is a score, only the model answer would show.
                is_shown = trace.only_shown and not isinstance(trace.value, bool)
                verdict = (replace(trace, value=None) if is_shown else trace).verdict(cell)
                title = cell.grade_id
            else:
                title, verdict = _run_trusted(cell, trusted, session, wrong_so_far)
            if not verdict.attempted or (answers and starters.issuperset(answers)):
                yield Part(title, State.TO_DO)
            elif not verdict.messages:
                yield Part(title, State.OK)
            elif gap := to_blame(session.gaps, cells, steps[: at + 1]):
                yield Part(title, State.REVIEW, f"This {gap.cause()}. A person would mark it.")
            else:
                own = [error for id in answers for error in errors.get(id, ())]
                yield Part(title, State.WRONG, str(with_first_error(verdict, own)))


def _is_stub(starter: str) -> bool:
    """Someone may have worked in the release itself, whose starter text is then their answer."""
    stubs = (TEXT_STUB, CODE_STUB.split("\n")[0])
    return not starter.strip() or any(stub in starter for stub in stubs)


def _heading(cells: Sequence[Cell], cell: Cell) -> str:
    above = cells[: cells.index(cell)]
    since = max((at for at, each in enumerate(above) if each.points), default=-1)
    text = "\n".join(each.starter for each in above[since + 1 :] if each.kind == "markdown")
    headings = re.findall(r"^#+ +(.+?)(?: *\([\d.]+ (?:points?|marks?)\))? *$", text, re.MULTILINE)
    return headings[-1] if headings else cell.grade_id


def _run_trusted(
    cell: Cell, tests: TrustedTests, session: Session, wrong_so_far: dict[str, Check]
) -> tuple[str, Verdict]:
    found = [(cell.grade_id, Verdict())]

    def host(check: Check) -> None:
        found.append((check.name, review(check, session, wrong_so_far)))

    session.begin_problem()
    try:
        tests.run(cell, host)
    except (Abort, KeyboardInterrupt):
        raise
    except BaseException as error:
        return cell.grade_id, describe_failure(error, cell)
    return found[-1]


def _reliances(cells: Sequence[Cell], steps: Sequence[Step], files: list[str]) -> Iterator[str]:
    """What this machine has and the grader may not."""
    code = [step.code for step in steps if step.runs and not step.is_given]
    imported = _packages(code) - _packages([cell.starter for cell in cells if cell.runs])
    text = "\n".join(code)
    tops = {name: Path(name).parts[0].removesuffix(".py") for name in files}
    for name, top in tops.items():
        if (top in imported and name.endswith(".py")) or name in text:
            yield f"the notebook uses {name}: hand that in with it"
    for package in sorted(imported - _COURSE_PACKAGES - set(tops.values())):
        yield (
            f"{package} is not part of the course: if an answer needs it and the grader lacks it, "
            "a person will have to mark that answer"
        )


def _packages(texts: Sequence[str]) -> set[str]:
    paths = imported_paths(binding for text in texts for binding in bindings(text))
    return {path.partition(".")[0] for path in paths} - {""}
