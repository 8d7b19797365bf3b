"""Lay out a complete course folder, with hidden cases of its own."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")


def run(args: argparse.Namespace) -> None:
    from courselib.publishing.scaffold import init

    course = init(args.folder)
    print(f"The course is in {course.root}. It holds the solutions, so keep it from students.")
    print("Next, in that folder: `course lab` to read it, `course handout handout.zip` for them.")
