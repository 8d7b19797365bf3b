"""Mark written answers, one question at a time across the class, and settle what needs review."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from courselib.course import Course, CourseError
from courselib.files import printable, utf8, write_output

if TYPE_CHECKING:
    from courselib.grading.gradebook.results import Gradebook


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assignment", metavar="ASSIGNMENT")
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")
    parser.add_argument("--port", type=int, default=8890, help="the first port to try")
    team = parser.add_argument_group("in place of serving the page")
    job = team.add_mutually_exclusive_group()
    job.add_argument(
        "--split", metavar="NAME,NAME", help="share the unmarked answers among these markers"
    )
    job.add_argument("--offline", metavar="NAME", help="write this marker's share as one file")
    job.add_argument(
        "--merge", type=Path, nargs="+", metavar="FILE", help="enter the marks that came back"
    )
    team.add_argument("--question", metavar="ID", help="with --split: only this question")
    team.add_argument("-o", "--output", type=Path, metavar="FILE", help="with --offline")


def run(args: argparse.Namespace) -> None:
    from courselib.grading.gradebook import rubrics
    from courselib.grading.gradebook.database import safeguarded
    from courselib.grading.gradebook.results import open_graded
    from courselib.grading.pipeline import refresh

    if args.question and args.split is None:
        raise CourseError("--question goes with --split.")
    if args.output and args.offline is None:
        raise CourseError("-o goes with --offline.")
    course, name = Course.here(), args.assignment
    with safeguarded(course), open_graded(course, name) as gradebook:
        rubrics.follow_source(gradebook)
        if args.split is not None:
            _split(gradebook, args.split, args.question)
            return
        if args.offline is not None:
            _write_share(gradebook, args.offline, args.output)
            return
        left_out = sum(_merge(gradebook, path) for path in args.merge or ())
    if not args.merge:
        from courselib.grading.marking.server import serve

        serve(course, name, port=args.port, open_browser=not args.no_browser)
    refresh(course, name)
    if left_out:
        raise CourseError(
            "The gradebook keeps its own where they differ. To choose for each, merge the file on "
            f"the Team tab of `course mark {name}`."
        )


def _split(gradebook: Gradebook, names: str, question: str | None) -> None:
    from courselib.grading.marking.edits import marker_name
    from courselib.grading.marking.queue import queues, split

    markers = [marker_name(name) for name in names.split(",") if name.strip()]
    everything = queues(gradebook)
    if question and question not in everything:
        known = ", ".join(everything) or "none"
        raise CourseError(f"There is no written question {question!r}; there are: {known}.")
    for id in [question] if question else everything:
        split(gradebook, everything[id], markers)
        print(f"{id}: {', '.join(markers) or 'anyone'}")


def _write_share(gradebook: Gradebook, marker: str, output: Path | None) -> None:
    from courselib.grading.marking.edits import marker_name
    from courselib.grading.marking.offline import share_page

    course, name = gradebook.assignment.course, gradebook.assignment.name
    path = output or course.root / f"{name}-{''.join(filter(str.isalnum, marker))}.html"
    write_output(course, path, utf8(share_page(gradebook, marker_name(marker))))
    print(f"Wrote {path}. It holds model answers and students' work, so send it only to {marker}.")


def _merge(gradebook: Gradebook, path: Path) -> int:
    """Says what became of the file's marks, and gives the number that were left out."""
    from courselib.grading.marking.offline import merge
    from courselib.grading.marking.saving import Fate

    receipts = merge(gradebook, path)
    left_out = [receipt for receipt in receipts if receipt.fate is not Fate.SAVED]
    print(f"{path}: merged {len(receipts) - len(left_out)} of {len(receipts)} changes.")
    for receipt in left_out:
        where = f"{receipt.grade.student}, " if receipt.grade else ""
        print(printable(f"  {receipt.fate}: {where}{receipt.edit.question}: {receipt.reason}"))
    return len(left_out)
