"""Rerun lectures and store their outputs.

A lecture that fails is left as it was, and the others still run.
"""

import argparse
import sys
from pathlib import Path

from courselib.course import Course, CourseError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "notebooks", nargs="*", type=Path, metavar="NOTEBOOK", help="default: all of lectures/"
    )


def run(args: argparse.Namespace) -> int:
    from courselib.publishing.refresh import lectures_of, refresh

    failed = False
    for path in args.notebooks or lectures_of(Course.here()):
        try:
            print(f"{path.name}: {'refreshed' if refresh(path) else 'up to date'}", flush=True)
        except CourseError as error:
            print(error, file=sys.stderr)
            failed = True
    return int(failed)
