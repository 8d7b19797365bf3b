"""From a submitted file's bytes to its cells. Nothing in its outputs counts for points."""

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from courselib.files import utf8
from courselib.notebook.cells import DEFINITION, essence

MAX_CELLS = 2_000
MAX_CODE_CHARACTERS = 2_000_000
_PICTURES = ("image/png", "image/jpeg")


class Ungradable(Exception):
    """The submission needs a person. The message is the cause, for instructor and student."""


@dataclass(frozen=True, eq=False)
class SubmittedCell:
    """One cell as it was handed in."""

    kind: str
    text: str
    grade_id: str = ""
    jupyter_id: str = ""
    is_answer: bool = False  # by its own metadata, so perhaps another assignment's
    tags: tuple[str, ...] = ()
    attachments: dict[str, Any] = field(default_factory=dict)
    ran_cleanly: bool = False  # on the student's machine, by its saved outputs
    locked: bool = False

    @cached_property
    def essence(self) -> str:
        return essence(self.text)

    @cached_property
    def defines(self) -> set[str]:
        return {function or variable for function, variable in DEFINITION.findall(self.text)}


def read_cells(data: bytes) -> list[SubmittedCell]:
    cells = _part(_parse(data), "cells", list)
    if not cells:
        raise Ungradable("the file holds no notebook cells")
    if len(cells) > MAX_CELLS:
        raise Ungradable(f"the notebook has {len(cells):,} cells; the limit is {MAX_CELLS:,}")
    handed = [_cell(cell) for cell in cells]
    if sum(len(cell.text) for cell in handed if cell.kind == "code") > MAX_CODE_CHARACTERS:
        raise Ungradable(f"the notebook has more than {MAX_CODE_CHARACTERS:,} characters of code")
    return handed


def _parse(data: bytes) -> Any:
    text = data.decode(json.detect_encoding(data), errors="replace").strip()
    if not text:
        raise Ungradable("the file is empty")
    for start, what in (("%PDF", "a PDF"), ("<", "a web page"), ("PK\x03", "a zip archive")):
        if text.startswith(start):
            raise Ungradable(f"the file is {what}, not a notebook")
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        fault = "is cut short or damaged" if text.startswith("{") else "is not a notebook"
        raise Ungradable(f"the file {fault} (not valid JSON: {error})") from error


def _cell(cell: Any) -> SubmittedCell:
    metadata = _part(cell, "metadata", dict)
    marks = _part(metadata, "nbgrader", dict)
    text, outputs = _text(cell, "source"), _part(cell, "outputs", list)
    return SubmittedCell(
        kind="markdown" if _part(cell, "cell_type", str) in ("markdown", "raw") else "code",
        text=text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", ""),
        grade_id=_part(marks, "grade_id", str),
        jupyter_id=_part(cell, "id", str) or _part(metadata, "id", str),  # the second is Colab's
        is_answer=_part(marks, "solution", bool),
        tags=tuple(map(str, _part(metadata, "tags", list))),
        attachments=_attachments(_part(cell, "attachments", dict) or _scans(cell, text)),
        ran_cleanly=bool(_part(cell, "execution_count", int)) and not any(map(_is_error, outputs)),
        locked=_part(marks, "locked", bool),
    )


def _is_error(output: Any) -> bool:
    kind = _part(output, "output_type", str)
    is_warning = "Warning" in _text(output, "text")[:500]
    return kind == "error" or (_part(output, "name", str) == "stderr" and not is_warning)


def _scans(cell: Any, text: str) -> dict[str, Any]:
    """Pictures that code shows from the student's own disk, which no rerun can bring back."""
    shown = [_part(output, "data", dict) for output in _part(cell, "outputs", list)]
    pictures = [{kind: data[kind]} for data in shown for kind in _PICTURES if kind in data]
    if not (pictures and re.search(r"\bImage\b|\bimread\(", text)):
        return {}
    return {f"picture{number}": each for number, each in enumerate(pictures, start=1)}


def _attachments(found: dict[str, Any]) -> dict[str, dict[str, str]]:
    bundles = {name: _part(found, name, dict) for name in found}
    return {name: {kind: _text(each, kind) for kind in each} for name, each in bundles.items()}


def _text(holder: Any, name: str) -> str:
    """A notebook may store text whole or as a list of lines."""
    lines = _part(holder, name, list) or [_part(holder, name, str)]
    return storable("".join(line for line in lines if isinstance(line, str)))


def storable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no file or database will take."""
    return utf8(text).decode()


def _part(holder: Any, name: str, kind: type) -> Any:
    """A field if it has the type that it should, and otherwise that type's empty value."""
    value = holder.get(name) if isinstance(holder, dict) else None
    return value if isinstance(value, kind) else kind()
