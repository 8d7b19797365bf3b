"""Write an assignment's autograder, to upload to Gradescope.

Students see the visible checks at once, and their scores when you publish grades. The zip holds
the solutions, so keep it from them.
"""

import argparse
from pathlib import Path

from courselib.course import Course, CourseError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assignment", help="its name, such as ps1_mle")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.zip")
    parser.add_argument(
        "--package",
        action="append",
        default=[],
        metavar="NAME",
        help="a further package that students may use (repeatable)",
    )
    parser.add_argument(
        "--minutes", type=int, default=10, help="the timeout that is set on Gradescope (10)"
    )


def run(args: argparse.Namespace) -> None:
    from courselib.grading.gradescope import bundle
    from courselib.notebook.cells import Role

    if args.output.suffix.lower() != ".zip":
        raise CourseError(f"Gradescope takes a zip, so the name must end in .zip: {args.output}.")
    if args.minutes < 1:
        raise CourseError("--minutes must be 1 or more.")
    assignment = bundle.write(
        Course.here(), args.assignment, args.output, args.minutes, args.package
    )
    points = sum(cell.points for cell in assignment.with_role(Role.TEST))
    print(f"Wrote {args.output}. It holds the solutions: upload it, and keep it from students.")
    print(f"On Gradescope, set Autograder Points to {points:g}.")
    if written := assignment.with_role(Role.WRITTEN, Role.TASK):
        print("Enable manual grading, and add these questions to the outline:")
        for cell in written:
            print(f"  {cell.id}: {cell.points:g} points")
