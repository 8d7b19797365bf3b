"""From a lecture's cells and their `slides` metadata to a list of slides."""

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, TypeVar

from nbformat import NotebookNode

from courselib.course import CourseError
from courselib.publishing.frames import Frames, WidgetCall
from courselib.publishing.slides import passages
from courselib.publishing.slides.derivations import lines_of
from courselib.publishing.slides.passages import Passage, to_html, to_inline_html

T = TypeVar("T")


@dataclass
class Slide:
    """Its title, section, parts and notes are HTML. Each `step` in the parts takes a key press."""

    title: str
    section: str
    optional: bool
    parts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Shown:
    """One thing that a slide shows. `line` is where it stands in its cell, if it is from there."""

    html: str
    line: int | None = None


def data_address(content: bytes, kind: str = "image/png") -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode('ascii')}"


class Deck:
    """A lecture's title and slides."""

    def __init__(self, notebook: NotebookNode, frames: Mapping[WidgetCall, Frames]) -> None:
        self.slides: list[Slide] = []
        self._frames = frames
        self._headings: dict[int, str] = {}
        self._waiting_notes: list[str] = []
        self._has_slide = False  # since the last heading
        for number, cell in enumerate(notebook.cells, start=1):
            try:
                self._add_cell(cell)
            except CourseError as error:
                start = cell.source.partition("\n")[0][:40]
                raise CourseError(f"cell {number} ({start!r}): {error}") from error
        self.title = self._headings.get(1, "")

    def _add_cell(self, cell: NotebookNode) -> None:
        """Take the cell's headings, slides and prose in the order in which they stand."""
        is_text = cell.cell_type == "markdown"
        headings = list(passages.headings(cell.source)) if is_text else []
        prose = list(passages.blocks(cell.source)) if is_text else _captions(cell)

        def read_to(line: float) -> None:
            while prose and prose[0].line < line:
                enter(prose[0].line)
                notes = self.slides[-1].notes if self._has_slide else self._waiting_notes
                notes.append(to_html(prose.pop(0).text))
            enter(line)

        def enter(line: float) -> None:
            while headings and headings[0][1].line <= line:
                level, heading = headings.pop(0)
                above = {k: text for k, text in self._headings.items() if k < level}
                self._headings = above | {level: heading.text}
                self._has_slide = False

        read_to(0)
        for entry in self._entries(cell):
            parts = [self._shown(cell, item) for item in entry.get("show", [])]
            if "title" in entry:
                read_to(min((part.line for part in parts if part.line is not None), default=0))
                self._start_slide(entry["title"])
            elif not self.slides:
                raise CourseError("the lecture's first slide needs a title.")
            self.slides[-1].parts += [part.html for part in parts]
        read_to(float("inf"))

    def _entries(self, cell: NotebookNode) -> list[dict[str, Any]]:
        title = self._headings[max(self._headings)] if self._headings else ""
        figures = range(1, len(_pictures(cell)) + 1)
        default = [{"title": title, "show": [{"figure": number}]} for number in figures]
        entries = cell.metadata.get("slides", default)
        if not (isinstance(entries, list) and all(map(_is_entry, entries))):
            raise CourseError('`slides` must be a list of {"title": "...", "show": [...]}.')
        return entries

    def _start_slide(self, title: str) -> None:
        section = to_inline_html(self._headings.get(2, "").removesuffix(" (optional)"))
        optional = any(text.endswith("(optional)") for text in self._headings.values())
        self.slides.append(Slide(to_inline_html(title), section, optional, [], self._waiting_notes))
        self._waiting_notes, self._has_slide = [], True

    def _shown(self, cell: NotebookNode, item: object) -> _Shown:
        match item:
            case str(line):
                return _Shown(_text(line))
            case {"block": str(words)}:
                found = _holding(passages.blocks(cell.source), words, "block")
                return _Shown(_text(found.text), found.line)
            case {"sentence": str(words)}:
                found = _holding(passages.sentences(cell.source), words, "sentence")
                return _Shown(_text(found.text), found.line)
            case {"formula": int(number)}:
                found = _numbered(list(passages.formulas(cell.source)), number, "formula")
                return _Shown(_step(rf"\[{escape(found.text)}\]"), found.line)
            case {"derivation": int(number)}:
                found = _numbered(list(passages.formulas(cell.source)), number, "formula")
                return _Shown(_derivation(found.text), found.line)
            case {"figure": int(number)}:
                return _Shown(self._figure(_numbered(_pictures(cell), number, "figure")))
            case {"cell": "printed"}:
                return _Shown(_step(f"<pre>{escape(_printed(cell))}</pre>"))
            case {"cell": "code"}:
                return _Shown(_step(f"<pre>{escape(cell.source)}</pre>"))
        raise CourseError(f"a slide cannot show {item!r}; docs/lectures.md lists what it can.")

    def _figure(self, output: NotebookNode) -> str:
        alt = output.metadata.get("image/png", {}).get("alt", "")
        if (call := WidgetCall.behind(output)) and call in self._frames:
            picture = self._frames[call].html(alt, data_address)
        else:
            source = data_address(base64.b64decode(output.data["image/png"]))
            picture = f'<img alt="{escape(alt)}" src="{source}">'
        return f'<figure class="step">{picture}</figure>'


def _is_entry(entry: object) -> bool:
    return (
        isinstance(entry, dict)
        and set(entry) <= {"title", "show"}
        and isinstance(entry.get("title", ""), str)
        and isinstance(entry.get("show", []), list)
    )


def _holding(candidates: Iterable[Passage], words: str, kind: str) -> Passage:
    found = [passage for passage in candidates if passage.holds(words)]
    if len(found) != 1:
        raise CourseError(f"{words!r} must be in one {kind} of the cell, and is in {len(found)}.")
    return found[0]


def _numbered(candidates: Sequence[T], number: int, kind: str) -> T:
    if not 1 <= number <= len(candidates):
        raise CourseError(f"there is no {kind} {number}: the cell has {len(candidates)}.")
    return candidates[number - 1]


def _pictures(cell: NotebookNode) -> list[NotebookNode]:
    return [output for output in cell.get("outputs", []) if "image/png" in output.get("data", {})]


def _captions(cell: NotebookNode) -> list[Passage]:
    texts = (output.get("data", {}).get("text/markdown") for output in cell.get("outputs", []))
    return [Passage(text, line=0) for text in texts if text]


def _printed(cell: NotebookNode) -> str:
    text = "".join(
        output.data.get("text/plain", "") if output.output_type == "execute_result" else output.text
        for output in cell.get("outputs", [])
        if output.output_type in ("stream", "execute_result")
    )
    if not text:
        raise CourseError("the cell prints nothing; `course refresh` stores its outputs.")
    return text.rstrip()


def _step(html: str) -> str:
    return f'<div class="step">{html}</div>'


def _text(markdown: str) -> str:
    html = to_html(markdown)
    return html.replace("<li>", '<li class="step">') if re.match("<[uo]l", html) else _step(html)


def _derivation(tex: str) -> str:
    # The braces give a line's opening relation the space that it has in mid-formula. The
    # space at the end completes a "\ " that was cut off at its backslash.
    rows = (
        rf'<div class="step"><span>\(\displaystyle {escape(left)} \)</span>'
        rf"<span>\(\displaystyle {{}}{escape(right)} \)</span></div>"
        for left, right in lines_of(tex)
    )
    return f'<div class="derivation">{"".join(rows)}</div>'
