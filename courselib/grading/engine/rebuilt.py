"""The rebuilt notebook as a file, which is what a marker reads in formgrader."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from courselib.grading.assignment import Assignment
from courselib.notebook.repair import Step
from courselib.notebook.writing import cell_node, notebook_node
from courselib.runner.child.screen import Output

_BASE64 = re.compile(r"[A-Za-z0-9+/=]*")


def as_notebook(
    assignment: Assignment, steps: Sequence[Step], outputs: Mapping[Step, Sequence[Output]]
) -> dict[str, Any]:
    cells = []
    for number, step in enumerate(steps, start=1):
        id = step.cell.jupyter_id if step.cell else f"cell-at-{number}"
        cell = cell_node(id, step.kind, step.text, step.cell.metadata if step.cell else {})
        if step.kind == "code":
            cell["outputs"] = [_output(*output) for output in outputs.get(step, ())]
        elif step.attachments:
            cell["attachments"] = step.attachments
        cells.append(cell)
    return notebook_node(cells, assignment.metadata)


def _output(kind: str, content: str) -> dict[str, Any]:
    """The student's process chose both arguments, so neither can be taken on trust."""
    if kind == "png" and _BASE64.fullmatch(content):
        return {"output_type": "display_data", "data": {"image/png": content}, "metadata": {}}
    if kind == "error":
        name, _, value = content.partition(": ")
        return {"output_type": "error", "ename": name, "evalue": value, "traceback": [content]}
    return {"output_type": "stream", "name": "stdout", "text": content}
