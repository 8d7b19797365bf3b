"""Build the lectures and the library's reference as a static web site.

The site needs no network and no server, and holds no solution. It shows the outputs stored in the
lectures, so run `course refresh` after editing one. With --url it also serves students on Colab.
"""

import argparse
import sys
from pathlib import Path

from courselib.course import Course, CourseError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="default: site/")
    parser.add_argument(
        "--frames", type=int, default=90, metavar="N", help="most pictures a widget (default: 90)"
    )
    parser.add_argument("--url", help="where it will be published; adds notebooks for Colab")
    parser.add_argument(
        "--assignments", nargs="+", default=[], metavar="NAME", help="for Colab (default: none)"
    )


def run(args: argparse.Namespace) -> None:
    from courselib.publishing.colab import colab_files
    from courselib.publishing.handout.material import material
    from courselib.publishing.lectures import lectures_of, published_lectures
    from courselib.publishing.site import build_site

    course = Course.here()
    destination = args.output or course.root / "site"
    if args.assignments and not args.url:
        raise CourseError("Assignments go on the site only for Colab, which needs its --url.")
    colab = colab_files(material(course, args.assignments), args.url) if args.url else None
    for warning in build_site(course, destination, args.frames, colab):
        print(warning, file=sys.stderr)
    for path in sorted({*lectures_of(course)} - {*published_lectures(course)}):
        print(f"Left out, as its name is not a lecture's: {path.name}", file=sys.stderr)
    print(f"Open {destination / 'index.html'}, or copy its folder to any web server.")
    if colab:
        names = ", ".join(args.assignments) or "no assignment (name them with --assignments)"
        print(f"For Colab, it has the lectures and {names}.")
