"""Bring back a lost or damaged gradebook from its latest automatic backup."""

import argparse
from pathlib import Path

from courselib.course import Course, CourseError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("backup", nargs="?", type=Path, help="go back to this backup instead")
    choice.add_argument("--list", action="store_true", help="restore nothing; list the backups")
    choice.add_argument(
        "--empty", action="store_true", help="start again with no marks and no comments"
    )


def run(args: argparse.Namespace) -> None:
    from courselib.grading.gradebook import backups, database

    course = Course.here()
    name, found = course.relative(course.gradebook), backups.available(course)
    if args.list:
        for path in found:
            print(f"{backups.time_of(path):%Y-%m-%d %H:%M:%S} UTC  {course.relative(path)}")
        if not found:
            print("There is no backup yet.")
        return
    if not args.backup and database.is_usable(course):
        raise CourseError(
            f"{name} is sound, so it stays as it is. To go back to an earlier state, give one of "
            "the backups that `course restore --list` shows."
        )
    if args.empty:
        database.restore(course, None)
        print(f"Started an empty {name}. Now run `course grade` on each assignment.")
        return
    backup = args.backup or next(filter(backups.is_sound, found), None)
    if backup is None:
        raise CourseError(
            f"There is no backup of {name}: put your own copy back, or start again without marks "
            "and comments by `course restore --empty`."
        )
    if not backup.is_file():
        raise CourseError(f"There is no file {backup}: `course restore --list` shows the backups.")
    database.restore(course, backup)
    print(
        f"Restored {name} from {course.relative(backup)}. "
        "`course grade` grades whatever was handed in since."
    )
