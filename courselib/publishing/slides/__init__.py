"""`course slides`: each lecture as one HTML file, with reveal.js and MathJax inside it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from courselib.course import Course, CourseError
from courselib.files import write_output
from courselib.publishing.extra import mathjax_folder, require_site_extra, reveal_folder
from courselib.publishing.frames import draw_frames
from courselib.publishing.lectures import read_to_publish
from courselib.publishing.slides.deck import Deck, data_address
from courselib.publishing.slides.passages import to_inline_html

_HERE = Path(__file__).parent
_GENERATOR = b'<meta name="generator" content="course slides">'


def write_decks(
    course: Course, lectures: Sequence[Path], folder: Path, frames: int
) -> Iterator[Path]:
    """Write a deck for each lecture, with at most `frames` pictures a widget, and yield it."""
    require_site_extra()
    notebooks = {path: read_to_publish(path) for path in lectures}
    for path, notebook in notebooks.items():  # A slip is reported before the long wait for frames.
        try:
            Deck(notebook, frames={})
        except CourseError as error:
            raise CourseError(f"{path.name}, {error}") from error
    drawn = draw_frames(notebooks.values(), frames)
    for path, notebook in notebooks.items():
        file = folder / f"{path.stem}.html"
        page = _page(Deck(notebook, drawn), path.stem)
        write_output(course, file, page.encode(), is_ours=lambda old: _GENERATOR in old)
        yield file


def _page(deck: Deck, name: str) -> str:
    styles = [reveal_folder() / "dist" / "reveal.css", _HERE / "deck.css"]
    scripts = [
        reveal_folder() / "dist" / "reveal.js",
        reveal_folder() / "plugin" / "notes" / "notes.js",
        _HERE.parent / "site_template" / "_static" / "sliders.js",
        _HERE / "deck.js",
        mathjax_folder() / "tex-svg-full.js",
    ]
    pages = Environment(loader=FileSystemLoader(_HERE), autoescape=True, undefined=StrictUndefined)
    return pages.get_template("deck.html.j2").render(
        name=deck.title or name,
        title=to_inline_html(deck.title or name),
        slides=deck.slides,
        styles=[data_address(path.read_bytes(), "text/css") for path in styles],
        scripts=[data_address(path.read_bytes(), "text/javascript") for path in scripts],
        licence=(reveal_folder() / "LICENSE").read_text(encoding="utf-8"),
    )
