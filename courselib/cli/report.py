"""Write one page on the class: who needs you, scores, common mistakes and similar answers."""

import argparse

from courselib.course import Course


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assignment", metavar="ASSIGNMENT")


def run(args: argparse.Namespace) -> None:
    from courselib.grading.batch import refresh
    from courselib.grading.report import write_report

    course = Course.here()
    course.source(args.assignment)
    print(f"Wrote {write_report(course, args.assignment, refresh(course, args.assignment))}.")
