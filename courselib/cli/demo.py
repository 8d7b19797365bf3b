"""Grade a generated class in a scratch course, and say where the results are."""

import argparse
from contextlib import chdir, redirect_stdout
from io import StringIO
from pathlib import Path

from courselib.course import Course, CourseError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path("demo"), metavar="DIR")


def run(args: argparse.Namespace) -> int:
    from courselib.cli import main
    from courselib.grading import pipeline
    from courselib.grading.demo import week
    from courselib.publishing.scaffold import init
    from courselib.runner.sandbox.proof import can_confine

    folder, name = args.folder, week.ASSIGNMENT
    course = Course(folder.resolve())
    if not week.is_demo(folder):
        if folder.exists() and any(folder.iterdir()):
            raise CourseError(f"{folder} is not empty: give the demo a folder of its own.")
        week.generate_class(init(folder))
    # Only the generated work is ours to run unconfined; anything added since is not.
    confined = can_confine([course.root, Path.home()])
    ours = [] if confined else [person.login for person in week.PEOPLE[:-1]]
    print(f"Grading a generated class on {name} ...", flush=True)
    with redirect_stdout(StringIO()):
        pipeline.grade(course, name, course.root / week.DOWNLOAD, confined=confined, students=ours)
    week.mark_written_answers(course)
    print("Most written answers now have a generated mark. This is how the class stands:")
    options = ["--unconfined", *(f"--student={id}" for id in ours)] if ours else []
    with chdir(course.root):
        for command in (
            ["grade", name, week.DOWNLOAD, *options],
            ["export", name, "-o", "grades.csv"],
            ["export", name, "-o", "upload.csv", "--into", week.GRADEBOOK],
            ["report", name],
        ):
            print(f"\n$ course {' '.join(command[:6])}", flush=True)
            if status := main(command):
                return status
    print(
        f"\nFeedback pages   {folder / 'feedback'} (try {Path('student02', name, name)}.html)"
        f"\nGrades           {folder / 'grades.csv'}, and {folder / 'upload.csv'} for the LMS"
        f"\nClass report     {folder / 'reports' / name}.html"
        f"\nMarking          `course mark {name}` in {folder}: some answers are left for you"
        f"\nLectures         `make lab`, or `course lab` in {folder}"
    )
    return 0
