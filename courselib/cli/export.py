"""Write an assignment's grades as CSV, or as a file for your LMS to import.

A score that is missing, unmarked or under review is never written. The feedback pages of the
students who have a score are packed for upload.
"""

import argparse
from pathlib import Path

from courselib.course import Course, CourseError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assignment", metavar="ASSIGNMENT")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: ASSIGNMENT-grades.csv"
    )
    parser.add_argument(
        "--into",
        type=Path,
        metavar="LMS.csv",
        help="a gradebook file from Canvas, Moodle, Blackboard or Brightspace; it is not changed",
    )
    parser.add_argument(
        "--column", metavar="TITLE", help="the assignment's column, if its title does not say"
    )


def run(args: argparse.Namespace) -> None:
    from courselib.grading.gradebook import Status
    from courselib.grading.intake.attempts import AttemptStore
    from courselib.grading.lms.export import export
    from courselib.grading.lms.feedback_zip import pack_feedback
    from courselib.grading.pages.feedback import page_path
    from courselib.grading.pipeline import refresh
    from courselib.grading.roster.last_gradebook import keep
    from courselib.grading.settings import Settings

    if args.column and not args.into:
        raise CourseError("--column names a column of the file given to --into, so it needs one.")
    course, name = Course.here(), args.assignment
    course.source_folder(name)
    if args.into:
        keep(AttemptStore(course, name), args.into, Settings.load(course).students)
    scorecards = refresh(course, name)
    out = args.output or course.root / f"{name}-grades.csv"
    print(export(course, name, scorecards, out, args.into, args.column))
    final = [scorecard.student for scorecard in scorecards if scorecard.status == Status.GRADED]
    pages = {student: page_path(course, student, name) for student in final}
    if summary := pack_feedback(course, name, pages).summary():
        print(summary)
