"""`course grade` beside an nbgrader with no settings, on the same generated submissions.

python benchmarks/grading.py [--students 300] [--scale 3000] [ASSIGNMENT ...]
"""

import argparse
import compileall
import random
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import chdir, redirect_stdout, suppress
from io import StringIO
from pathlib import Path
from typing import Any

import plain_assignment
import psutil

import courselib
from courselib.checks import rules
from courselib.checks.points import award
from courselib.checks.subject import Local
from courselib.course import Course
from courselib.grading.assignment import Assignment
from courselib.grading.build.mutants import mutants
from courselib.grading.demo import homework
from courselib.grading.engine.judge import Judge
from courselib.grading.engine.pool import cores
from courselib.grading.specimens import model_answers, specimens
from courselib.notebook.cells import Role
from courselib.publishing.scaffold import init
from courselib.runner import sandbox
from courselib.runner.limits import Limits

SAMPLE = 30  # submissions that nbgrader is timed on; with 10, two runs differed by a quarter
BARE_SAMPLE = 50  # and that the students' code alone is
CONFINED = not sandbox.unavailable()
GRADE = ("courselib.cli", "grade") if CONFINED else ("courselib.cli", "grade", "--unconfined")


def hand_in(assignment: Assignment, folder: Path, students: int) -> None:
    """Four answers in five are right. Of the rest, half are known mistakes or blank, and half are
    small changes to the model answer that no catalogue holds."""
    known, rng = specimens(assignment), random.Random(0)
    cells, model = assignment.with_role(Role.ANSWER), model_answers(assignment)
    unforeseen = {cell.id: [source for _, source in mutants(model[cell.id])] for cell in cells}
    for number in range(students):
        answers = homework.draw_answers(assignment, known, 8 / 9, rng)
        for id, changed in unforeseen.items():
            if changed and rng.random() < 1 / 10:
                answers[id] = rng.choice(changed)
        answers[cells[0].id] += f"\n\nstudent = {number}"  # so that every notebook is distinct
        for name, data in homework.as_handed_in(assignment, answers).items():
            path = folder / f"student{number:04}" / assignment.name / name
            path.parent.mkdir(parents=True)
            path.write_bytes(data)


def timed(folder: Path, *command: str, weighed: bool = False) -> tuple[float, float]:
    """Seconds, and if it is `weighed`, the most megabytes that the command and its children held
    together. Weighing takes time from a command that uses every core."""
    started, peak = time.perf_counter(), 0
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([sys.executable, "-m", *command], cwd=folder, **quiet)
    while True:
        with suppress(psutil.TimeoutExpired):
            if process.wait(2 if weighed else None):
                sys.exit(f"{' '.join(command)} failed in {folder}")
            return time.perf_counter() - started, peak / 2**20
        with suppress(psutil.Error):
            peak = max(peak, sum(map(held, [process, *process.children(recursive=True)])))


def held(process: psutil.Process) -> int:
    """Bytes. Only Linux can share out the pages that processes have in common."""
    return process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss


def nbgrader_seconds(course: Course, name: str, students: int) -> float:
    """Timed on 1 and on 1 + SAMPLE submissions, so that its start-up is counted only once."""
    seconds = []
    for count in (1, 1 + SAMPLE):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            shutil.copytree(course.solutions / name, folder / "source" / name)
            hand_in(Assignment.load(course, name), folder / "submitted", count)
            timed(folder, "nbgrader", "generate_assignment", name)
            steps = ("autograde", "generate_feedback")
            seconds.append(sum(timed(folder, "nbgrader", step, name)[0] for step in steps))
    return seconds[0] + (seconds[1] - seconds[0]) / SAMPLE * (students - 1)


def bare_seconds(course: Course, name: str) -> float:
    """The floor: the students' cells and the hidden cases, in this process, on every core."""
    rules.ALWAYS_WATCHED.clear()  # as in a student's process, where the reference is withheld
    with (
        Judge(Assignment.load(course, name), Limits(), CONFINED) as judge,
        redirect_stdout(StringIO()),
        chdir(course.source_folder(name)),
    ):
        warnings.simplefilter("ignore")
        paths = sorted(course.submitted.glob(f"*/{name}/*"))
        notebooks = [judge.rebuild(path.read_bytes()) for path in paths[:BARE_SAMPLE]]
        started = time.perf_counter()
        for notebook in notebooks:
            namespace: dict[str, Any] = {}
            for step in notebook.steps:
                if step.cell and step.cell.id in judge.scorer.checks:
                    award(judge.scorer.checks[step.cell.id], Local(namespace, quiet=True), {})
                elif step.runs or (step.cell and step.cell.role is Role.TEST):
                    with suppress(Exception):
                        exec(step.code if step.runs else step.cell.source, namespace)
        return (time.perf_counter() - started) * len(paths) / len(notebooks) / cores()


def grade(
    root: Path, name: str, students: int, weighed: bool = False
) -> tuple[Course, float, float]:
    course = init(root / f"{name}-{students}")
    plain_assignment.add_to(course)
    hand_in(Assignment.load(course, name), course.submitted, students)
    seconds, megabytes = timed(course.root, *GRADE, name, weighed=weighed)
    pages = len(list(course.feedback.glob(f"*/{name}/{name}.html")))
    if pages != students:
        sys.exit(f"only {pages} of {students} feedback pages were written")
    return course, seconds, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", default=[*Course.packaged().assignment_names(), plain_assignment.NAME]
    )
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--scale", type=int, default=3000, help="0 leaves the large class out")
    args = parser.parse_args()
    compileall.compile_dir(Path(courselib.__file__).parent, quiet=1)
    print(f"{args.students} submissions on {cores()} cores")
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.names:
            course, ours, _ = grade(Path(scratch), name, args.students)
            again, _ = timed(course.root, *GRADE, name)
            theirs = nbgrader_seconds(course, name, args.students)
            print(
                f"{name}: {ours:.1f} s against {theirs:.0f} s, {theirs / ours:.1f}x; "
                f"again {again:.2f} s, {again / ours:.3f} of the first; "
                f"the students' code alone {bare_seconds(course, name):.1f} s",
                flush=True,
            )
            if args.scale and name == args.names[0]:
                _, large, megabytes = grade(Path(scratch), name, args.scale, weighed=True)
                print(
                    f"  {args.scale}: {large:.0f} s, {large / ours:.1f} times, {megabytes:.0f} MB"
                )


if __name__ == "__main__":
    main()
