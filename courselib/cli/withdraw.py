"""Undo the collection of a download, or list an assignment's downloads.

Each student goes back to the work that they would have without it. No file and no mark is deleted.
"""

import argparse

from courselib.course import Course


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assignment", metavar="ASSIGNMENT")
    parser.add_argument(
        "download", nargs="?", metavar="DOWNLOAD", help="its file, or its number in the list"
    )


def run(args: argparse.Namespace) -> None:
    from courselib.grading.gradebook.database import lock
    from courselib.grading.intake.withdraw import list_downloads, withdraw

    course, name = Course.here(), args.assignment
    course.source_folder(name)
    if args.download is None:
        print("\n".join(list_downloads(course, name)) or f"No download of {name} is on record.")
        return
    with lock(course):
        print(withdraw(course, name, args.download).summary())
    print(f"Run `course grade {name}` to bring the grades and pages up to date.")
