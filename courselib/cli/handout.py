"""Make the students' copy of the course: lectures, assignments and their half of courselib."""

import argparse
from pathlib import Path

from courselib.course import Course, CourseError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", type=Path, metavar="OUT.zip")
    parser.add_argument(
        "--assignments", nargs="*", metavar="NAME", help="the ones to include (default: all)"
    )


def run(args: argparse.Namespace) -> None:
    from courselib.grading.assignment import Assignment
    from courselib.grading.build.release import current_release
    from courselib.publishing.handout import write_handout

    course = Course.here()
    if args.out.suffix.lower() != ".zip":
        raise CourseError(f"The handout is a zip file, so {args.out} should end in .zip.")
    names = course.assignment_names() if args.assignments is None else args.assignments
    for name in names:
        current_release(Assignment.load(course, name))
    write_handout(course, names, args.out)
    print(f"{args.out} has the lectures and {', '.join(names) or 'no assignment'}.")
