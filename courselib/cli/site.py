"""Build the lectures and the library's reference as a static web site.

The site needs no network and no server, and holds no assignment or solution. It shows the
outputs stored in the lectures, so run `course refresh` after editing one.
"""

import argparse
import sys
from pathlib import Path

from courselib.course import Course


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="default: site/")
    parser.add_argument(
        "--frames", type=int, default=90, metavar="N", help="most pictures a widget (default: 90)"
    )


def run(args: argparse.Namespace) -> None:
    from courselib.publishing.site import build_site

    course = Course.here()
    destination = args.output or course.root / "site"
    for warning in build_site(course, destination, args.frames):
        print(warning, file=sys.stderr)
    print(f"Open {destination / 'index.html'}, or copy its folder to any web server.")
