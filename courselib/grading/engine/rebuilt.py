"""The rebuilt notebook as a file, which is what a marker reads in formgrader."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from courselib.grading.assignment import Assignment
from courselib.notebook.repair import Step
from courselib.runner.child.shell import Output

_BASE64 = re.compile(r"[A-Za-z0-9+/=]*")


def as_notebook(
    assignment: Assignment, steps: Sequence[Step], outputs: Mapping[Step, Sequence[Output]]
) -> dict[str, Any]:
    cells = []
    for number, step in enumerate(steps, start=1):
        cell: dict[str, Any] = {
            "id": (step.cell and step.cell.jupyter_id) or f"cell-at-{number}",
            "cell_type": step.kind,
            "metadata": step.cell.metadata if step.cell else {},
            "source": step.text,
        }
        if step.kind == "code":
            shown = [_output(*output) for output in outputs.get(step, ())]
            cell |= {"execution_count": None, "outputs": shown}
        elif step.attachments:
            cell["attachments"] = step.attachments
        cells.append(cell)
    return {"cells": cells, "metadata": assignment.metadata, "nbformat": 4, "nbformat_minor": 5}


def _output(kind: str, content: str) -> dict[str, Any]:
    """The student's process chose both arguments, so neither can be taken on trust."""
    if kind == "png" and _BASE64.fullmatch(content):
        return {"output_type": "display_data", "data": {"image/png": content}, "metadata": {}}
    if kind == "error":
        name, _, value = content.partition(": ")
        return {"output_type": "error", "ename": name, "evalue": value, "traceback": [content]}
    return {"output_type": "stream", "name": "stdout", "text": content}
