"""An instructor's notebook, in any shape that nbgrader takes.

nbformat and nbgrader take seconds to import, so only a notebook that needs them does.
"""

import json
import logging
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from courselib.course import Course, CourseError
from courselib.notebook.markers import HIDDEN_TESTS, MARK_SCHEME, SOLUTION, Region
from courselib.notebook.writing import Node, give_ids

# Where nbgrader_config.py may set other markers, in nbgrader's spelling.
_DELIMITERS = {
    SOLUTION: ("ClearSolutions", "solution_delimeter"),
    HIDDEN_TESTS: ("ClearHiddenTests", "test_delimeter"),
    MARK_SCHEME: ("ClearMarkScheme", "mark_scheme_delimeter"),
}
_UNMARKED = {"schema_version": 3, "solution": False, "grade": False, "locked": False}
_MARKS = {*_UNMARKED, "task", "grade_id", "points", "checksum", "cell_type"}
_KEPT = ("kernelspec", "language_info")  # of a notebook's metadata
# nbgrader logs a traceback, or a whole solution, before it raises what we report in a sentence.
_SILENT = logging.Logger("nbgrader", level=logging.CRITICAL)


def read_source(course: Course, path: Path) -> Node:
    """With its header and footer, the usual markers, current metadata and an id on each cell."""
    notebook = _read(path)
    _require_python(notebook, course.relative(path))
    header, footer = (part and _read(part) for part in header_and_footer(course))
    parts = (part for part in (header, notebook, footer) if part)
    notebook["cells"] = [cell for part in parts for cell in part["cells"]]
    usual = delimiters(course)
    for cell in notebook["cells"]:
        marks = _current_marks(cell)
        cell["metadata"].pop("nbgrader", None)
        if any(marks.get(flag) for flag in ("grade", "solution", "locked", "task")):
            cell["metadata"]["nbgrader"] = _UNMARKED | marks  # the rest often have a stale id
    give_ids(notebook["cells"])
    for cell in notebook["cells"]:
        cell["source"] = _with_usual_markers(cell["source"], usual)
        is_answer = cell["cell_type"] == "code" and SOLUTION.begin in cell["source"]
        if is_answer and SOLUTION in unenforced(course):
            marks = _UNMARKED | {"solution": True, "grade_id": cell["id"]}
            cell["metadata"].setdefault("nbgrader", marks)
    return notebook


def delimiters(course: Course) -> dict[str, str]:
    """The usual marker for each one as this course spells it."""
    return {
        course.option(section, f"{edge}_{option}", marker): marker
        for region, (section, option) in _DELIMITERS.items()
        for edge, marker in (("begin", region.begin), ("end", region.end))
    }


def unenforced(course: Course) -> list[Region]:
    """The regions that this course allows in cells which the toolbar has not marked for them."""
    sections = {region: section for region, (section, _) in _DELIMITERS.items()}
    return [r for r in sections if not course.option(sections[r], "enforce_metadata", True)]


def header_and_footer(course: Course) -> list[Path | None]:
    names = (course.option("IncludeHeaderFooter", part, "") for part in ("header", "footer"))
    return [course.root / name if name else None for name in names]


def autotest_templates(course: Course, assignment: str) -> Path:
    name = course.option("InstantiateTests", "autotest_filename", "autotests.yml")
    own = course.source_folder(assignment) / name
    return Path(own if own.is_file() else course.root / name)


def expand_autotests(course: Course, path: Path, notebook: Node, files: Mapping[str, Path]) -> None:
    """nbgrader runs the model answers, and writes the values into tests in place of directives."""
    word = course.option("InstantiateTests", "autotest_delimiter", "AUTOTEST")
    code = "\n".join(cell["source"] for cell in notebook["cells"] if cell["cell_type"] == "code")
    if not re.search(rf"^\s*#.*{re.escape(word)}", code, re.MULTILINE):
        return
    from nbformat import from_dict
    from nbgrader.preprocessors import InstantiateTests
    from traitlets.config import Config

    templates = autotest_templates(course, path.parent.name)
    if not templates.is_file():
        raise CourseError(
            f"{course.relative(path)} uses {word}, which needs the templates in "
            f"{course.relative(templates)}."
        )
    step = InstantiateTests(log=_SILENT, config=Config(course.config))
    step.autotest_filename = str(templates.absolute())
    # In the grader's Python, whatever kernel the notebook names.
    expanded = from_dict(notebook | {"metadata": {"kernelspec": {"name": "python3"}}})
    with TemporaryDirectory() as scratch:  # or what the notebook writes would be released
        for name, file in files.items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, Path(scratch, name))
        try:
            step.preprocess(expanded, {"metadata": {"path": scratch}})
        except Exception as error:
            if step.kc:  # nbgrader leaves its kernel running
                step.kc.shutdown(reply=True, timeout=5)
                step.kc.stop_channels()
            cause = f"{getattr(error, 'ename', type(error).__name__)}: "
            raise CourseError(
                f"{course.relative(path)}: its {word} lines cannot be turned "
                f"into tests ({cause}{getattr(error, 'evalue', error)})."
            ) from error
    for cell, node in zip(notebook["cells"], expanded.cells, strict=True):
        cell["source"] = node.source


def _read(path: Path) -> Node:
    """As nbformat 4.5, with each cell's text in one piece, and without outputs."""
    try:
        notebook = json.loads(path.read_bytes())
        if notebook["nbformat"] != 4:
            notebook = _converted(notebook)
        for cell in notebook["cells"]:
            cell["source"] = "".join(cell["source"])
            cell["metadata"].pop("trusted", None)
            if cell["cell_type"] == "code":
                cell |= {"outputs": [], "execution_count": None}
        metadata = {key: value for key, value in notebook["metadata"].items() if key in _KEPT}
        return notebook | {"metadata": metadata, "nbformat_minor": 5}
    except (ValueError, AttributeError, TypeError, KeyError) as error:
        raise CourseError(f"{path} is not a readable notebook ({error}).") from error


def _converted(old: Node) -> Node:
    """Without the random ids that nbformat gives to its cells."""
    import nbformat

    try:
        notebook = nbformat.reads(json.dumps(old), as_version=4)
    except nbformat.ValidationError as error:
        raise ValueError(error.message) from error
    for cell in notebook.cells:
        cell.pop("id", None)
    return json.loads(json.dumps(notebook))


def _current_marks(cell: Node) -> Node:
    """What nbgrader's toolbar has recorded of a cell, in the form that it now has."""
    marks = cell["metadata"].get("nbgrader", {})
    if marks and marks.get("schema_version", 0) < _UNMARKED["schema_version"]:
        from nbformat import from_dict
        from nbgrader.nbgraderformat import MetadataValidator

        validator = MetadataValidator()
        validator.log = validator.v1.log = validator.v2.log = _SILENT
        marks = validator.upgrade_cell_metadata(from_dict(cell)).metadata.get("nbgrader", {})
    return {key: value for key, value in marks.items() if key in _MARKS}


def _require_python(notebook: Node, name: str) -> None:
    kernel, info = (notebook["metadata"].get(key, {}) for key in ("kernelspec", "language_info"))
    language = kernel.get("language") or info.get("name") or "python"
    if not language.lower().startswith(("python", "ipython")):
        raise CourseError(
            f"{name} is written in {language} (kernel {kernel.get('name', language)}), and "
            "`course` grades only Python."
        )


def _with_usual_markers(source: str, usual: Mapping[str, str]) -> str:
    lines = []
    for line in source.split("\n"):
        found = next((delimiter for delimiter in usual if delimiter in line), None)
        if found and usual[found] not in line:
            line = f"{line[: len(line) - len(line.lstrip())]}### {usual[found]}"
        lines.append(line)
    return "\n".join(lines)
