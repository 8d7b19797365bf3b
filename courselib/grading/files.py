"""Small file jobs that the grading commands share."""

import hashlib
import os
from collections.abc import Collection
from pathlib import Path

# nbgrader's exchange puts these beside a submission, and needs them beside its feedback.
EXCHANGE_FILES = ("timestamp.txt", "submission_secret.txt")


def write_atomically(path: Path, data: bytes) -> None:
    """Readers, and a run that follows a kill, see the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    draft.write_bytes(data)
    draft.replace(path)


def folder_digest(folder: Path, skip: Collection[str] = EXCHANGE_FILES) -> str:
    """A hash of the names and contents of its files, but for hidden ones and those in `skip`."""
    digest = hashlib.sha256()
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name for name in folders if not name.startswith(".") and name not in skip
        )
        for name in sorted(names):
            if not name.startswith(".") and name not in skip:
                path = Path(parent, name)
                digest.update(os.fsencode(path.relative_to(folder)) + b"\0" + _file_digest(path))
    return digest.hexdigest()


def _file_digest(path: Path) -> bytes:
    try:
        if path.is_symlink() or not path.is_file():  # reading one of these may never end
            return b"not a file"
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        return b"unreadable"
