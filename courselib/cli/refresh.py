"""Rerun lectures, store their outputs, and link the sections that they cite.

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
    parser.add_argument("--no-run", action="store_true", help="make the links, and run no code")


def run(args: argparse.Namespace) -> int:
    from courselib.publishing.lectures import lectures_of
    from courselib.publishing.refresh import refresh

    failed = False
    for path in args.notebooks or lectures_of(Course.here()):
        try:
            changed = refresh(path, run=not args.no_run)
            print(f"{path.name}: {'refreshed' if changed else 'up to date'}", flush=True)
        except CourseError as error:
            print(error, file=sys.stderr)
            failed = True
    return int(failed)
