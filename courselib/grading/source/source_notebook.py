"""From an instructor's notebook, in any shape that nbgrader takes, to the students' version."""

from __future__ import annotations

import hashlib
import json
import logging
import re
import shutil
import warnings
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from courselib.course import Course, CourseError
from courselib.notebook.markers import (
    CODE_STUB,
    HIDDEN_TESTS,
    MARK_SCHEME,
    SOLUTION,
    TEXT_STUB,
    Region,
)

# nbformat and nbgrader take seconds to import, and a run with nothing to grade needs neither.
if TYPE_CHECKING:
    from nbformat import NotebookNode

# Where nbgrader_config.py may set other markers, in nbgrader's spelling.
_DELIMITERS = {
    SOLUTION: ("ClearSolutions", "solution_delimeter"),
    HIDDEN_TESTS: ("ClearHiddenTests", "test_delimeter"),
    MARK_SCHEME: ("ClearMarkScheme", "mark_scheme_delimeter"),
}
_ANSWER = {"schema_version": 3, "solution": True, "grade": False, "locked": False}
_CELL_ID = re.compile(r"[\w-]{1,64}", re.ASCII)
# nbgrader logs a traceback, or a whole solution, before it raises what we report in a sentence.
_SILENT = logging.Logger("nbgrader", level=logging.CRITICAL)


def read_source(course: Course, path: Path) -> NotebookNode:
    """With its header and footer, the usual markers, current metadata and an id on each cell."""
    from nbgrader.nbgraderformat import MetadataValidator

    notebook = _read(path)
    _require_python(notebook, course.relative(path))
    header, footer = header_and_footer(course)
    parts = [_read(header) if header else None, notebook, _read(footer) if footer else None]
    notebook.cells = [cell for part in parts if part for cell in part.cells]
    validator = MetadataValidator()
    validator.log = validator.v1.log = validator.v2.log = _SILENT
    taken: set[str] = set()
    usual = delimiters(course)
    for cell in notebook.cells:
        marks = validator.upgrade_cell_metadata(cell).metadata.get("nbgrader", {})
        if not any(marks.get(flag) for flag in ("grade", "solution", "locked", "task")):
            cell.metadata.pop("nbgrader", None)  # what the toolbar leaves, often with a stale id
        cell.id = _own_id(cell, taken)
        taken.add(cell.id)
        cell.source = _with_usual_markers(cell.source, usual)
        is_answer = cell.cell_type == "code" and SOLUTION.begin in cell.source
        if is_answer and SOLUTION in unenforced(course) and "nbgrader" not in cell.metadata:
            cell.metadata.nbgrader = _ANSWER | {"grade_id": cell.id}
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


def expand_autotests(
    course: Course, path: Path, notebook: NotebookNode, files: Mapping[str, Path]
) -> None:
    """nbgrader runs the model answers, and writes the values into tests in place of directives."""
    from nbgrader.preprocessors import InstantiateTests

    step = InstantiateTests(log=_SILENT, **_options(course, InstantiateTests))
    directive = re.compile(rf"^\s*#.*{re.escape(step.autotest_delimiter)}", re.MULTILINE)
    if not any(c.cell_type == "code" and directive.search(c.source) for c in notebook.cells):
        return
    templates = autotest_templates(course, path.parent.name)
    if not templates.is_file():
        raise CourseError(
            f"{course.relative(path)} uses {step.autotest_delimiter}, which needs the templates in "
            f"{course.relative(templates)}."
        )
    step.autotest_filename = str(templates.absolute())
    metadata = notebook.metadata
    notebook.metadata = {"kernelspec": {"name": "python3"}}  # the grader's Python
    with TemporaryDirectory() as scratch:  # or what the notebook writes would be released
        for name, file in files.items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, Path(scratch, name))
        try:
            step.preprocess(notebook, {"metadata": {"path": scratch}})
        except Exception as error:
            if step.kc:  # nbgrader leaves its kernel running
                step.kc.shutdown(reply=True, timeout=5)
                step.kc.stop_channels()
            cause = f"{getattr(error, 'ename', type(error).__name__)}: "
            raise CourseError(
                f"{course.relative(path)}: its {step.autotest_delimiter} lines cannot be turned "
                f"into tests ({cause}{getattr(error, 'evalue', error)})."
            ) from error
    notebook.metadata = metadata


def strip_source(course: Course, path: Path, source: NotebookNode) -> NotebookNode:
    """The notebook without solutions, hidden tests and outputs, by nbgrader's own steps."""
    import nbformat
    from nbgrader import preprocessors as steps
    from nbgrader.nbgraderformat import MetadataValidator

    notebook = nbformat.from_dict(source)
    notebook.metadata.get("kernelspec", {})["language"] = "python"
    stub = course.option("ClearSolutions", "code_stub", {})
    stub = stub if isinstance(stub, str) else stub.get("python", CODE_STUB)
    resources: dict[str, Any] = {}
    try:
        MetadataValidator().validate_nb(notebook)
        for step in (
            steps.LockCells(**_options(course, steps.LockCells)),
            steps.ClearSolutions(
                code_stub={"python": stub},
                text_stub=course.option("ClearSolutions", "text_stub", TEXT_STUB),
                enforce_metadata=False,  # source_checks does, and names the cell
            ),
            steps.ClearOutput(),
            steps.ClearHiddenTests(enforce_metadata=False),
            steps.ClearMarkScheme(enforce_metadata=False, check_attachment_leakage=False),
            steps.ComputeChecksums(),
        ):
            step.log = _SILENT
            notebook, resources = step.preprocess(notebook, resources)
    except Exception as error:
        cause = str(getattr(error, "message", error)).partition("\n")[0]
        raise CourseError(f"nbgrader rejects {course.relative(path)}: {cause}.") from error
    return notebook


def _options(course: Course, step: Any) -> dict[str, Any]:
    known = step.class_trait_names(config=True)
    return {k: v for k, v in course.config.get(step.__name__, {}).items() if k in known}


def _read(path: Path) -> NotebookNode:
    """As nbformat 4.5, but without the random ids that nbformat gives to cells that lack one."""
    import nbformat

    try:
        raw = json.loads(path.read_bytes())
        with warnings.catch_warnings(action="ignore"):
            notebook = nbformat.convert(nbformat.reader.reads(json.dumps(raw)), 4)
        if raw["nbformat"] < 4:
            for cell in notebook.cells:
                cell.pop("id", None)
    except (ValueError, AttributeError, TypeError, nbformat.ValidationError) as error:
        raise CourseError(f"{path} is not a readable notebook ({error}).") from error
    notebook.nbformat_minor = 5
    return notebook


def _require_python(notebook: NotebookNode, name: str) -> None:
    kernel, info = (notebook.metadata.get(key, {}) for key in ("kernelspec", "language_info"))
    language = kernel.get("language") or info.get("name") or "python"
    if not language.lower().startswith(("python", "ipython")):
        raise CourseError(
            f"{name} is written in {language} (kernel {kernel.get('name', language)}), and "
            "`course` grades only Python."
        )


def _own_id(cell: NotebookNode, taken: set[str]) -> str:
    """Made from the cell itself where it has none, so that every build gives the same."""
    id = str(cell.get("id", ""))
    basis = cell.metadata.get("nbgrader", {}).get("grade_id") or cell.source
    while id in taken or not _CELL_ID.fullmatch(id):
        id = hashlib.sha256(f"{id}{basis}".encode()).hexdigest()[:8]
    return id


def _with_usual_markers(source: str, usual: Mapping[str, str]) -> str:
    lines = []
    for line in source.split("\n"):
        found = next((delimiter for delimiter in usual if delimiter in line), None)
        if found and usual[found] not in line:
            line = f"{line[: len(line) - len(line.lstrip())]}### {usual[found]}"
        lines.append(line)
    return "\n".join(lines)
