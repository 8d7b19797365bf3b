"""Run a lecture and store its outputs, with nothing that belongs to one machine or one run."""

import hashlib
import json
import os
import re
import tempfile
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from courselib.course import Course, CourseError
from courselib.figures.output import WIDGET_VIEW
from courselib.links import Contents

CELL_SECONDS = 300
_RUN_METADATA = ("execution", "ExecuteTime", "collapsed", "scrolled", "trusted")


def lectures_of(course: Course) -> list[Path]:
    paths = sorted(course.lectures.glob("[!.]*.ipynb"))
    if not paths:
        raise CourseError(f"There are no notebooks in {course.lectures}.")
    return paths


def read_lecture(path: Path) -> nbformat.NotebookNode:
    try:
        content = json.loads(path.read_bytes())
        _give_ids(content["cells"])
        content["nbformat_minor"] = max(content["nbformat_minor"], 5)
        nbformat.validate(content)
        return nbformat.v4.to_notebook_json(content)
    except OSError as error:
        raise CourseError(f"{path} cannot be read: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, AttributeError, nbformat.ValidationError) as error:
        raise CourseError(f"{path} is not a notebook that Jupyter can open.") from error


def _give_ids(cells: list[dict]) -> None:
    """Keep each cell's id. One that has none, or a copy's, gets the same new id on every run."""
    seen = set()
    for index, cell in enumerate(cells):
        if "id" not in cell or cell["id"] in seen:
            cell["id"] = hashlib.sha256(f"{index}{cell['source']}".encode()).hexdigest()[:8]
        seen.add(cell["id"])


def _kernel(scratch: str) -> AsyncKernelManager:
    # With no kernel folders to search, "python3" is this Python, whatever else is installed.
    kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    if os.name == "posix":  # Sockets in a private folder, rather than unencrypted TCP ports.
        kernel.transport, kernel.ip = "ipc", f"{scratch}/kernel"
    return kernel


def _execute(notebook: nbformat.NotebookNode, path: Path, kernel: AsyncKernelManager) -> None:
    client = NotebookClient(
        notebook,
        km=kernel,
        timeout=CELL_SECONDS,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(path.parent)}},
    )
    try:
        client.execute(cleanup_kc=True)
    except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
        raise CourseError(
            f"{path} is unchanged, because code cell {client.code_cells_executed} failed"
            f" ({_cause(error)})."
        ) from error


def _cause(error: Exception) -> str:
    if isinstance(error, CellExecutionError):
        return ": ".join(filter(None, [error.ename, error.evalue.strip().partition("\n")[0]]))
    return f"over {CELL_SECONDS} s" if isinstance(error, CellTimeoutError) else "the kernel died"


def _strip(notebook: nbformat.NotebookNode) -> None:
    notebook.metadata.pop("widgets", None)
    notebook.metadata.kernelspec = {
        "display_name": "Python 3 (ipykernel)",
        "language": "python",
        "name": "python3",
    }
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in notebook.cells:
        for key in _RUN_METADATA:
            cell.metadata.pop(key, None)
        if cell.cell_type == "code":
            cell.outputs = without_controls(cell.outputs)


def without_controls(outputs: list[nbformat.NotebookNode]) -> list[nbformat.NotebookNode]:
    """The outputs with no trace of the live controls, which end with their kernel."""
    for output in outputs:
        data = output.get("data", {})
        data.pop(WIDGET_VIEW, None)
        if "text/html" in data:
            data["text/html"] = re.sub(r"(?<=course-still) until-\w+", "", data["text/html"])
    return [output for output in outputs if output.get("data") != {}]


def _link_and_fold(notebook: nbformat.NotebookNode, path: Path) -> None:
    contents = Contents.of(path.resolve().parent)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            try:
                cell.source = contents.link(cell.source, folder="")
            except CourseError as error:
                raise CourseError(f"{path} is unchanged. {error}") from error
        elif "hide-input" in cell.metadata.get("tags", []):
            cell.metadata.setdefault("jupyter", {})["source_hidden"] = True


def refresh(path: Path, *, run: bool = True) -> bool:
    """Link and rerun a lecture in place, and say whether it changed. A failure changes nothing."""
    notebook = read_lecture(path)
    _link_and_fold(notebook, path)
    if run:
        with tempfile.TemporaryDirectory() as scratch:
            _execute(notebook, path, _kernel(scratch))
    _strip(notebook)
    content = f"{nbformat.writes(notebook)}\n".encode()
    if content == path.read_bytes():
        return False
    draft = path.with_name(f".{path.name}.new")
    draft.write_bytes(content)
    draft.replace(path)
    return True
