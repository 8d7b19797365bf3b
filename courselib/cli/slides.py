"""Make a deck of slides from each lecture.

A deck is one HTML file that needs no network. It shows the outputs stored in its lecture, so
run `course refresh` after editing one.
"""

import argparse
import sys
from pathlib import Path

from courselib.course import Course


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "notebooks", nargs="*", type=Path, metavar="NOTEBOOK", help="default: every lecture"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="default: slides/")
    parser.add_argument(
        "--frames", type=int, default=90, metavar="N", help="most pictures a widget (default: 90)"
    )
    parser.add_argument(
        "--check", action="store_true", help="list the slides that overflow, using Chromium"
    )


def run(args: argparse.Namespace) -> int:
    from courselib.publishing.lectures import published_lectures
    from courselib.publishing.slides import write_decks
    from courselib.publishing.slides.fit import misfits

    course = Course.here()
    lectures = args.notebooks or published_lectures(course)
    decks = list(write_decks(course, lectures, args.output or course.root / "slides", args.frames))
    print(*decks, sep="\n")
    faults = list(misfits(decks)) if args.check else []
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0
