"""Write one page on the class: who needs you, scores, common mistakes and similar answers."""

import argparse

from courselib.course import Course


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assignment", metavar="ASSIGNMENT")


def run(args: argparse.Namespace) -> None:
    from courselib.grading.pages.report import write_report
    from courselib.grading.pipeline import refresh

    course = Course.here()
    print(f"Wrote {write_report(course, args.assignment, refresh(course, args.assignment))}.")
