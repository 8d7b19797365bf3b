"""The page as one file, with its styles and scripts in it: it needs no network and no build."""

import base64
import hashlib
from pathlib import Path
from typing import Any

from markupsafe import Markup

from courselib.grading.pages import rendering

_FOLDER = Path(__file__).with_name("page")
_SCRIPTS = ("dom", "store", "work", "rubric", "answers", "students", "team", "main")


def marking_page(assignment: str, **setup: Any) -> str:
    """Only our own script can run in it, whatever gets past the cleaning of students' text."""
    script = "\n".join(_read(f"{name}.js") for name in _SCRIPTS)
    template = rendering.environment().from_string(_read("marking.html.j2"))
    return template.render(
        assignment=assignment,
        setup=setup | {"assignment": assignment},
        style=Markup(_read("marking.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def index_page(base: str, assignments: list[str]) -> str:
    template = rendering.environment().from_string(_read("index.html.j2"))
    return template.render(base=base, assignments=assignments)


def _read(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")
