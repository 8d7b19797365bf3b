"""Run a notebook's visible checks as the grader would, and say whether it is fit to hand in."""

import argparse
import glob
import textwrap
from pathlib import Path

from courselib.course import Course, CourseError
from courselib.working_copies import lay_out_assignments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "notebook",
        nargs="?",
        metavar="NOTEBOOK",
        help="a file, or an assignment's name (default: the one you are in, or last saved)",
    )


def run(args: argparse.Namespace) -> int:
    here = Path.cwd()
    homes = (path for path in (here, *here.parents) if _is_course_folder(path))
    course = Course(next(homes, here))
    for notice in lay_out_assignments(course.root):
        print(notice)
    left = [_check(path, course) for path in _notebooks(args.notebook, course)]
    return int(any(left))


def _is_course_folder(path: Path) -> bool:
    return any((path / name).is_dir() for name in ("assignments", "lectures", "release"))


def _notebooks(wanted: str | None, course: Course) -> list[Path]:
    for base in (Path(), course.root, course.assignments) if wanted else ():
        if (path := base / str(wanted)).is_file():
            return [path]
        if path.is_dir() and (found := _latest_versions(path)):
            return found
    saved = list(course.assignments.glob("*/*.ipynb"))
    if named := [path for path in saved if wanted and wanted in (path.stem, path.name)]:
        return named
    if wanted is None and (saved or _latest_versions(Path())):
        if Path.cwd().parent == course.assignments or not saved:
            return _latest_versions(Path())
        return _latest_versions(max(saved, key=_saved_at).parent)
    names = sorted({path.parent.name for path in saved})
    choices = f"; the assignments are {', '.join(names)}" if names else ""
    raise CourseError(
        f"No such file or assignment: {wanted}{choices}."
        if wanted
        else "There is no notebook here."
    )


def _latest_versions(folder: Path) -> list[Path]:
    """Of each notebook, the copy that was saved last: `ps1-Copy1` is a version of `ps1`."""
    paths = [
        path for path in sorted(folder.glob("*.ipynb")) if not path.stem.startswith("Untitled")
    ]
    copies = {
        path: [copy for mark in ("_corrected", "-Copy", " (") for copy in _starting(path, mark)]
        for path in paths
    }
    firsts = [path for path in paths if not any(path in each for each in copies.values())]
    return [max([path, *copies[path]], key=_saved_at) for path in firsts]


def _starting(path: Path, mark: str) -> list[Path]:
    return list(path.parent.glob(f"{glob.escape(path.stem + mark)}*.ipynb"))


def _saved_at(path: Path) -> tuple[bool, float]:
    """A copy that was only laid out, and never run, gives way to one that was."""
    return b'"output_type"' in path.read_bytes(), path.stat().st_mtime


def _check(path: Path, course: Course) -> int:
    """Print how the notebook stands, and count the parts that need work."""
    from courselib.runner.selfcheck import State, check_notebook

    checked = check_notebook(path)
    print(course.relative(path.absolute()))
    for part in checked.parts:
        print(f"{part.state.value:<6} {part.title}")
        if part.words:
            print(textwrap.indent(part.words, " " * 9))
    for note in checked.notes:
        print(f"note   {note}")
    if left := sum(part.state is not State.OK for part in checked.parts):
        print(
            f"\nNot finished: {left} of {len(checked.parts)} parts of {checked.assignment} need "
            "work. The file can be graded, and the other parts would count."
        )
    else:
        print(f"\nFit to hand in as {checked.assignment}. Grading adds hidden cases.")
    return left
