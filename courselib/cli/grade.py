"""Grade an assignment, fill the gradebook and write the feedback pages.

Only new or changed work is run, and marks and comments entered by hand always stay.
"""

import argparse
from pathlib import Path

from courselib.course import Course, CourseError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assignment", help="its name, such as ps1_mle")
    parser.add_argument(
        "download",
        nargs="?",
        type=Path,
        metavar="ZIP",
        help="the LMS's download, or a zip or folder of notebooks, to collect first",
    )
    parser.add_argument(
        "--unconfined",
        action="store_true",
        help="run the students' code with your own access to files and the network",
    )
    parser.add_argument(
        "--student", action="append", default=[], metavar="ID", help="only this one (repeatable)"
    )
    parser.add_argument("--force", action="store_true", help="run unchanged work again too")
    parser.add_argument(
        "--log", action="store_true", help="grade nothing; list every change of a grade"
    )


def run(args: argparse.Namespace) -> None:
    from courselib.grading.pipeline import grade

    course = Course.here()
    if args.log:
        _show_log(course, args)
        return
    grade(
        course,
        args.assignment,
        args.download,
        confined=not args.unconfined,
        students=args.student,
        force=args.force,
    )


def _show_log(course: Course, args: argparse.Namespace) -> None:
    from courselib.grading.gradebook import log
    from courselib.grading.gradebook.database import inert
    from courselib.grading.gradebook.results import open_graded
    from courselib.grading.pages.terminal import log_table

    if args.download:
        raise CourseError("--log grades nothing, so it takes no download.")
    with open_graded(course, args.assignment) as gradebook:
        changes = log.read(gradebook.db, args.assignment)
    wanted = set(map(inert, args.student))
    print(log_table([change for change in changes if not wanted or change.student in wanted]))
