"""The templates of the pages that students and instructors read."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

TEMPLATES = Path(__file__).with_name("templates")


def points(value: float | None) -> str:
    return "–" if value is None else f"{round(value, 2) + 0:g}"


def utf8(text: str) -> bytes:
    """A folder's name, or a string in a student's JSON, can hold half of a character."""
    return text.encode(errors="replace")


@cache
def environment() -> Environment:
    from courselib.grading.pages import markup  # a run that rewrites no page never needs it

    pages = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    pages.filters.update(
        code=markup.code,
        code_spans=markup.code_spans,
        line=markup.line,
        markdown=markup.markdown,
        points=points,
    )
    return pages
