"""Run a lecture and store its outputs, with nothing that belongs to one machine or one run."""

import os
import tempfile
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from courselib.course import CourseError
from courselib.files import write_atomically
from courselib.links import Contents
from courselib.publishing.lectures import read_lecture, without_controls

CELL_SECONDS = 300
_RUN_METADATA = ("execution", "ExecuteTime", "collapsed", "scrolled", "trusted")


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
    write_atomically(path, content)
    return True
