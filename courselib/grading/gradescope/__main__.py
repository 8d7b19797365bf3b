"""Grades the one submission in Gradescope's folder, and writes results/results.json."""

import argparse
import json
import stat
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from courselib.course import CourseError
from courselib.files import write_atomically
from courselib.grading.engine.judge import Judge
from courselib.grading.engine.submission import choose
from courselib.grading.gradescope import carried, results
from courselib.grading.result import Result, Ungradable
from courselib.notebook.cells import Cell
from courselib.notebook.reading import read_cells
from courselib.notebook.repair import rebuild
from courselib.runner import selfcheck
from courselib.runner.launch import GraderFault
from courselib.runner.plain_tests import plain_tests
from courselib.runner.sandbox.paths import withheld
from courselib.runner.session import Session, TooLong, Usage
from courselib.runner.setup import Setup

_STOPPED = "grading was stopped before it ended, most likely for lack of time or memory"


def grade(root: Path) -> None:
    def report(contents: results.Reported) -> None:
        write_atomically(root / "results" / "results.json", json.dumps(contents).encode())

    report(results.unscored(_STOPPED))  # which stands if this process is killed
    _close_to_others(root)
    assignment, limits = carried.load(root / "source" / "course")
    visible: list[selfcheck.Part] = []
    try:
        submission = choose(root / "submission", assignment, limits)
        with Judge(assignment, limits) as judge:

            def check(data: bytes, notebook: str, files: Mapping[str, Path]) -> Result:
                visible.extend(_visible_checks(judge, data, notebook, files))
                return Result()

            # First, so that nothing that is shown at once can come from a hidden case.
            submission.grade(assignment, check)
            report(results.unscored(_STOPPED, visible))
            report(results.graded(submission.grade(assignment, judge.grade), visible))
    except Ungradable as error:
        report(results.unscored(str(error)))
    except TooLong as error:
        report(results.unscored(f"the notebook {error}", visible))
    except (GraderFault, Exception):
        report(results.unscored("the grader failed, not the student", visible))
        raise  # its words may hold a hidden case, and only staff see what is printed


def _visible_checks(
    judge: Judge, data: bytes, notebook: str, files: Mapping[str, Path]
) -> list[selfcheck.Part]:
    """What `course check` says, from the notebook as it was released."""
    assignment = judge.assignment
    nodes = json.loads(assignment.course.release(assignment.name, notebook).read_bytes())["cells"]
    cells = [Cell.from_node(node, notebook) for node in nodes]
    steps = rebuild(cells, read_cells(data)).steps
    setup = Setup.of(cells, plain_tests(cells, hidden=False), assignment.files)
    with Session(judge.launcher, Usage(), setup.for_student(steps, files)) as session:
        parts = list(selfcheck.check_parts(cells, steps, session))
    if len(assignment.notebooks) > 1:
        return [replace(part, title=f"{notebook}/{part.title}") for part in parts]
    return parts


def _close_to_others(root: Path) -> None:
    """Without Landlock, permissions are what keeps a student's code out."""
    for path in (*root.iterdir(), root / "source" / "course", *withheld()):
        if path.name != "environment":
            path.chmod(path.stat().st_mode & ~stat.S_IRWXO)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    parser.add_argument("--prove", action="store_true", help="only run the model answers")
    args = parser.parse_args()
    try:
        if args.prove:
            # Where the image is built, confinement may differ from where it will run.
            with Judge(*carried.load(args.root / "source" / "course"), confined=False):
                print("The model answers earn full points.")
        else:
            grade(args.root.resolve())
    except CourseError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
