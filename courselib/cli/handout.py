"""Make the students' copy of the course: lectures, assignments and their half of courselib."""

import argparse
from pathlib import Path

from courselib.course import Course, CourseError

_OTHER_ARCHIVES = (".tar", ".gz", ".tgz", ".7z", ".rar")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "out", type=Path, metavar="OUT", help="a .zip file, or a folder to commit to git"
    )
    parser.add_argument(
        "--assignments", nargs="*", metavar="NAME", help="the ones to include (default: all)"
    )


def run(args: argparse.Namespace) -> None:
    from courselib.grading.assignment import assignments_with_notebooks
    from courselib.publishing.handout import write_folder, write_zip
    from courselib.publishing.handout.material import left_out, material
    from courselib.publishing.handout.package import library, set_up_files

    course, out = Course.here(), args.out
    is_zip = out.suffix.lower() == ".zip"
    if not is_zip and (out.is_file() or out.suffix.lower() in _OTHER_ARCHIVES):
        raise CourseError(f"{out} should end in .zip, or be the name of a folder.")
    names = assignments_with_notebooks(course) if args.assignments is None else args.assignments
    contents = library() | set_up_files() | material(course, names)
    if is_zip:
        write_zip(course, contents, out)
    else:
        for path in write_folder(course, contents, out):
            print(f"Students may have begun the first version, so the corrected one is {path}.")
    lectures = "the lectures and " if course.lectures.is_dir() else ""
    print(f"{out} has {lectures}{', '.join(names) or 'no assignment'}.")
    if strays := left_out(course):
        print(
            f"Left out of lectures/: {', '.join(strays)}. Students get the numbered lectures, and "
            "the files that those name or link to."
        )
