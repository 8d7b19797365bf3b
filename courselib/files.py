"""Small jobs on files and their names, each written once."""

import hashlib
import io
import json
import os
import shutil
import zipfile
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from courselib.course import Course, CourseError

# nbgrader's exchange puts these beside a submission, and needs them beside its feedback.
EXCHANGE_FILES = ("timestamp.txt", "submission_secret.txt")
_LITTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}


def is_litter(*parts: str) -> bool:
    """Whether a path with these parts is hidden, or something that a system or an editor leaves."""
    return any(part.startswith((".", "~$")) or part.lower() in _LITTER for part in parts)


def printable(text: str) -> str:
    """Students name their files, and a terminal obeys the control characters that it is sent."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def utf8(text: str) -> bytes:
    """A folder's name, or a string in a student's JSON, can hold half of a character."""
    return text.encode(errors="replace")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def write_atomically(path: Path, data: bytes) -> None:
    """Readers, and a run that follows a kill, see the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        if is_replaced := path.exists():
            draft.touch(0o600)
        draft.write_bytes(data)
        if is_replaced:
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def write_output(
    course: Course, path: Path, data: bytes, is_ours: Callable[[bytes], bool] = lambda old: False
) -> None:
    """Write a file that the user named, but never over one that we did not write.

    The course keeps a hash of each such file, so one that was edited since is safe too. `is_ours`
    judges, by its content, a file of which there is no record.
    """
    record = course.root / ".grading-outputs.json"
    written = json.loads(record.read_bytes()) if record.exists() else {}
    path = path.resolve()
    name = str(path.relative_to(course.root) if path.is_relative_to(course.root) else path)
    if path.exists() and not path.is_file():  # reading a pipe or a device may never end
        what = "a folder" if path.is_dir() else "not an ordinary file"
        raise CourseError(f"{name} is {what}: give the name of a file.")
    if path.exists() and (old := path.read_bytes()) not in (b"", data):
        known = digest(old) in written.values()
        if not (known or (name not in written and is_ours(old))):
            raise CourseError(
                f"{name} exists and is not as `course` wrote it, so it stays as it is: "
                "give another name, or delete it."
            )
    write_atomically(path, data)
    write_atomically(record, json.dumps(written | {name: digest(data)}).encode())


def folder_digest(folder: Path, skip: Collection[str] = EXCHANGE_FILES) -> str:
    """A hash of the names and contents of its files, but for hidden ones and those in `skip`."""
    running = hashlib.sha256()
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name for name in folders if not name.startswith(".") and name not in skip
        )
        for name in sorted(names):
            if not name.startswith(".") and name not in skip:
                path = Path(parent, name)
                running.update(os.fsencode(path.relative_to(folder)) + b"\0" + _file_digest(path))
    return running.hexdigest()


def _file_digest(path: Path) -> bytes:
    try:
        if path.is_symlink() or not path.is_file():  # reading one of these may never end
            return b"not a file"
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        return b"unreadable"
