"""`course handout`: the students' copy. It lists what goes in, not what stays out."""

import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path

from courselib.course import Course, CourseError
from courselib.files import digest, write_atomically, write_output, zipped
from courselib.working_copies import ORIGINALS, lay_out_assignments

_MANIFEST = ".handout.json"  # in a folder: the hash of each file as we wrote it
_GIT_FILES = {
    # Merged line by line, a student's notebook and a new version may not even be valid JSON.
    ".gitattributes": b"* -text\n*.ipynb merge=binary\n",
    ".gitignore": b".venv/\n__pycache__/\n.ipynb_checkpoints/\n",
}


def write_zip(course: Course, contents: Mapping[str, bytes], out: Path) -> None:
    write_output(course, out, zipped(dict(sorted(contents.items()))), _is_handout)


def write_folder(course: Course, contents: Mapping[str, bytes], out: Path) -> list[str]:
    """Bring a folder up to date for git. Return the corrected notebooks that it now has.

    Students answer in assignments/, so a notebook there is never changed again: an update then has
    nothing to merge with their work.
    """
    _require_apart(course, out)
    contents = {**contents, **_GIT_FILES}
    manifest = out / _MANIFEST
    before: dict[str, str] = json.loads(manifest.read_bytes()) if manifest.exists() else {}
    for name, data in contents.items():
        path = out / name
        if path.exists() and digest(path.read_bytes()) not in (before.get(name), digest(data)):
            raise CourseError(
                f"{path} is not as `course handout` wrote it, so nothing was written: "
                "delete it, or give another folder."
            )
    # An assignment that was handed out stays, though this handout does not name it.
    named = {_assignment_of(name) for name in contents}
    kept = {n: d for n, d in before.items() if _assignment_of(n) not in {*named, None}}
    for name in before.keys() - contents.keys() - kept.keys():
        if (out / name).is_file() and digest((out / name).read_bytes()) == before[name]:
            (out / name).unlink()
    for name, data in contents.items():
        write_atomically(out / name, data)
    written = kept | {name: digest(data) for name, data in contents.items()}
    write_atomically(manifest, json.dumps(written, indent=1, sort_keys=True).encode())
    corrections = set(out.glob("assignments/**/*_corrected_*"))
    list(lay_out_assignments(out, notebooks_in_use=True))
    return sorted(map(str, set(out.glob("assignments/**/*_corrected_*")) - corrections))


def _require_apart(course: Course, out: Path) -> None:
    folder = out.resolve()
    ours = (course.solutions, course.lectures, course.assignments, course.submitted)
    if course.root.is_relative_to(folder) or any(map(folder.is_relative_to, ours)):
        raise CourseError(f"{out} is mixed up with the course's own files: give a folder apart.")


def _assignment_of(name: str) -> str | None:
    path = Path(name)
    return path.relative_to(ORIGINALS).parts[0] if path.is_relative_to(ORIGINALS) else None


def _is_handout(data: bytes) -> bool:
    """One of ours that nobody has worked in: a student's zipped folder has assignments/."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            tops = {name.partition("/")[0] for name in archive.namelist()}
    except zipfile.BadZipFile:
        return False
    set_up = {"courselib", "README.md", "LICENSE", "pyproject.toml", "environment.yml"}
    return tops - {"lectures"} == set_up
