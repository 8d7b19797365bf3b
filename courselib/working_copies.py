"""A student's own copies of the assignments.

A handout keeps the originals inside the package, and a zip has no assignments/ folder. That is why
unpacking a later handout over an earlier one cannot overwrite an answer.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from courselib.files import digest, is_litter, write_atomically

ORIGINALS = Path("courselib", "_course", "assignments")
JUPYTER_CONFIG = Path("courselib", "_course", "jupyter")


def files_in(folder: Path) -> dict[str, Path]:
    """The files at any depth, in order and without litter, by their paths within `folder`."""
    found: dict[str, Path] = {}
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not is_litter(name)]
        paths = (Path(parent, name) for name in names if not is_litter(name))
        found |= {path.relative_to(folder).as_posix(): path for path in paths if path.is_file()}
    return dict(sorted(found.items()))


def lay_out_assignments(root: Path, *, notebooks_in_use: bool = False) -> Iterator[str]:
    """Copy each new or corrected original into assignments/, never over work, and say so.

    With `notebooks_in_use`, even a notebook that is untouched here may have answers elsewhere.
    """
    for originals in sorted((root / ORIGINALS).glob("[!.]*/")):
        folder = root / "assignments" / originals.name
        laid_out = _laid_out(folder)
        for name, original in files_in(originals).items():
            copy, data = folder / name, original.read_bytes()
            is_notebook, now = copy.suffix == ".ipynb", digest(data)
            held = digest(copy.read_bytes()) if copy.exists() else None
            if held and now in (held, laid_out.get(name)):
                pass
            elif held is None or (
                held == laid_out.get(name) and not (is_notebook and notebooks_in_use)
            ):
                write_atomically(copy, data)
                if is_notebook:
                    yield f"Ready for you: {copy.relative_to(root)}"
            else:
                copy = copy.with_stem(f"{copy.stem}_corrected_{now[:6]}")
                if not copy.exists():
                    write_atomically(copy, data)
                yield (
                    "Your work is untouched, and still counts. "
                    f"A corrected version is in {copy.relative_to(root)}"
                )
            laid_out[name] = now
        if laid_out != _laid_out(folder):
            write_atomically(folder / ".originals.json", json.dumps(laid_out, indent=1).encode())


def _laid_out(folder: Path) -> dict[str, str]:
    """The hash of the original that was last laid out under each name."""
    if (stamp := folder / ".originals.json").exists():
        return dict(json.loads(stamp.read_bytes()))
    if (stamp := folder / ".original").exists():  # format 1, of a lone notebook
        return {f"{folder.name}.ipynb": stamp.read_text(encoding="ascii")}
    return {}
