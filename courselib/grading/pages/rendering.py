"""The templates of the pages that students and instructors read."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined


def points(value: float | None) -> str:
    return "–" if value is None else f"{round(value, 2) + 0:g}"


@cache
def environment() -> Environment:
    from courselib.grading.pages import markup  # a run that rewrites no page never needs it

    pages = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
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
