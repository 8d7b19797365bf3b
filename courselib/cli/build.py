"""Prove the assignments sound and write the students' copies to assignments/."""

import argparse

from courselib.course import Course


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assignments", nargs="*", metavar="ASSIGNMENT", help="default: all")
    parser.add_argument(
        "--check", action="store_true", help="write nothing; fail on drift or a surviving mutant"
    )


def run(args: argparse.Namespace) -> int:
    from courselib.grading.build import build
    from courselib.grading.settings import Settings

    course = Course.here()
    names = args.assignments or course.assignment_names()
    built = build(course, names, Settings.load(course).limits, write=not args.check)
    for each in built:
        print(each)
        for survivor in each.proof.survivors:
            print(f"  No test notices this change: {survivor}")
    return int(args.check and any(each.proof.survivors for each in built))
