"""Prove the assignments sound and write the students' copies."""

import argparse
import sys

from courselib.course import Course, CourseError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assignments", nargs="*", metavar="ASSIGNMENT", help="default: all")
    parser.add_argument(
        "--check",
        action="store_true",
        help="prove everything afresh and write nothing; fail on drift or a surviving mutant",
    )


def run(args: argparse.Namespace) -> int:
    from courselib.grading.assignment import assignments_with_notebooks
    from courselib.grading.build import build
    from courselib.grading.settings import Settings

    course = Course.here()
    names = args.assignments or assignments_with_notebooks(course)
    for name in names:
        course.source_folder(name)
    status = 0
    for built in build(course, names, Settings.load(course).limits, write=not args.check):
        refused = isinstance(built, CourseError)
        print(built, file=sys.stderr if refused else sys.stdout, flush=True)
        if isinstance(built, CourseError) or (args.check and built.record.survivors):
            status = 1
    return status
