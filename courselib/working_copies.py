"""A student's own copies of the assignments.

A handout keeps the originals inside the package, and has no assignments/ folder. That is why
unpacking a later handout over an earlier one cannot overwrite an answer.
"""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from courselib.files import is_litter

ORIGINALS = Path("courselib", "_course", "assignments")


def files_in(folder: Path) -> dict[str, Path]:
    """The files at any depth, in order and without litter, by their paths within `folder`."""
    found: dict[str, Path] = {}
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not is_litter(name)]
        paths = (Path(parent, name) for name in names if not is_litter(name))
        found |= {path.relative_to(folder).as_posix(): path for path in paths if path.is_file()}
    return dict(sorted(found.items()))


def lay_out_assignments(root: Path) -> Iterator[str]:
    """Copy each new or corrected original into assignments/, never over work, and say so."""
    for original in sorted((root / ORIGINALS).glob("*/*.ipynb")):
        copy = root / "assignments" / original.parent.name / original.name
        stamp = copy.with_name(".original")  # which original was last laid out
        before = stamp.read_text(encoding="ascii") if stamp.exists() else None
        now = _digest(original)
        if copy.exists() and now in (before, _digest(copy)):
            continue
        if copy.exists() and _digest(copy) != before:
            copy = copy.with_name(f"{copy.stem}_corrected_{now[:6]}.ipynb")
            notice = "Your work is untouched, and still counts. A corrected version is in"
        else:
            notice = "Ready for you:"
        if not (copy.exists() and copy.name != original.name):
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(original.read_bytes())
        stamp.write_text(now, encoding="ascii")
        yield f"{notice} {copy.relative_to(root)}"


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
