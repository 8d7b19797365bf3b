"""Which files in lectures/ are for students: the lectures, and what they use."""

import re
from pathlib import Path
from urllib.parse import unquote

from courselib.course import Course, CourseError
from courselib.grading.table import decode
from courselib.notebook.writing import nodes_in
from courselib.working_copies import files_in

_NUMBERED = re.compile(r"\d[^/]*\.ipynb")
# As JupyterLab, a file manager or a person names a spare copy, or something for staff.
_NO_LECTURE = re.compile(
    r"(?<![a-z])(copy|backup|bak|old|draft|solutions?|answers|rubric|exam)(?![a-z])|\(\d+\)",
    re.IGNORECASE,
)


def lecture_files(course: Course) -> dict[str, Path]:
    """The notebooks whose names start with a number, and the files that any of these names."""
    found = files_in(course.lectures)
    chosen = {name for name in found if _NUMBERED.fullmatch(name) and not _NO_LECTURE.search(name)}
    unread = list(chosen)
    while unread:
        text = _text(found[unread.pop()])
        named = [name for name in found if name not in chosen and _names(text, name)]
        chosen.update(named)
        unread += named
    return {name: path for name, path in found.items() if name in chosen}


def _text(path: Path) -> str:
    """A notebook's outputs do not count: one may list the folder."""
    if path.suffix == ".py":
        return decode(path.read_bytes())[0]
    if path.suffix != ".ipynb":
        return ""
    try:
        return unquote("\n".join(node["source"] for node in nodes_in(path.read_bytes())))
    except ValueError as error:
        raise CourseError(f"{path} is not a notebook that Jupyter can open.") from error


def _names(text: str, name: str) -> bool:
    """By its path, whole or in quoted parts; by a pattern for its folder; or as a module."""
    *folders, file = map(re.escape, name.split("/"))
    path = r"""(?:/|["']\)? *[/,] *["'])""".join([*folders, file])
    forms = [rf"(?<![\w./-])(?<!/ [\"'])(?:\./|(?:\.\./)*lectures/)?{path}(?![\w-]|\.\w)"]
    if folders:
        forms.append(rf"(?<![\w.-]){'/'.join(folders)}/[\w-]*[*{{]")
    if name.endswith(".py"):
        module = re.escape(name.removesuffix(".py").partition("/")[0])
        forms.append(rf"^\s*(?:from +\.?|import +(?:[\w. ]+, *)*){module}\b")
    return any(re.search(form, text, re.MULTILINE) for form in forms)
