"""The folder that holds the students' copy of an assignment."""

from collections.abc import Collection, Mapping
from pathlib import Path

from courselib.course import Course, CourseError
from courselib.files import write_atomically
from courselib.grading.assignment import Assignment
from courselib.grading.build import last_build
from courselib.grading.build.leaks import check_files
from courselib.notebook.cells import Cell, essence
from courselib.notebook.writing import nodes_in
from courselib.working_copies import files_in


def changes(
    course: Course, name: str, contents: Mapping[str, bytes], last: Mapping[str, str]
) -> dict[str, bytes | None]:
    """The files to write, and with None those of the `last` build that are wanted no more."""
    on_disk = last_build.released(course, name)
    folder = course.release_folder(name)
    dropped = [file for file in last if file not in contents and on_disk.get(file) == last[file]]
    new = [f for f in contents if f not in on_disk or (folder / f).read_bytes() != contents[f]]
    return {**dict.fromkeys(dropped), **{file: contents[file] for file in new}}


def strays(course: Course, name: str, ours: Collection[str]) -> list[Path]:
    files = files_in(course.release_folder(name))
    return [path for file, path in files.items() if file not in ours]


def write(course: Course, name: str, changes: Mapping[str, bytes | None]) -> None:
    for file, data in changes.items():
        path = course.release_folder(name) / file
        if data is None:
            path.unlink()
        else:
            write_atomically(path, data)


def current_release(assignment: Assignment) -> dict[str, bytes]:
    """Its files by name, after a quick test that none is stale or has had answers typed in."""
    course, name = assignment.course, assignment.name
    check_files(assignment)
    folder = course.release_folder(name)
    notebooks = {f"{notebook}.ipynb": cells for notebook, cells in assignment.notebooks.items()}
    try:
        contents = {f: (folder / f).read_bytes() for f in (*notebooks, *assignment.files)}
        if all(_is_untouched(contents[file], cells) for file, cells in notebooks.items()) and all(
            contents[file] == path.read_bytes() for file, path in assignment.files.items()
        ):
            return contents
    except (FileNotFoundError, ValueError):
        pass
    raise out_of_date(course, name)


def out_of_date(course: Course, name: str) -> CourseError:
    folder = course.relative(course.release_folder(name))
    return CourseError(f"{folder} differs from its source: run `course build`.")


def _is_untouched(notebook: bytes, cells: list[Cell]) -> bool:
    nodes = nodes_in(notebook)
    same_text = [essence(node["source"]) for node in nodes] == [c.essence for c in cells]
    return same_text and not any(node.get("outputs") for node in nodes)
