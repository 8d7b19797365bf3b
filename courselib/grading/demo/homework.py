"""A generated class: right, partly right and blank work, in the files that classes hand in."""

import json
import random
from collections.abc import Callable, Mapping

from courselib.grading.assignment import Assignment
from courselib.grading.specimens import Specimen, answer_cell, model_answers, submission
from courselib.notebook.cells import Role
from courselib.notebook.writing import Node, cell_node

Files = dict[str, bytes]
Cells = list[Node]

WRITTEN = (
    "Generated answer. The estimate $\\hat\\theta$ maximises $\\ell(\\theta) = \\sum_i \\log "
    "f(x_i \\mid \\theta)$, and the numbers above show how well the model fits."
)


def draw_answers(
    assignment: Assignment, known: list[Specimen], skill: float, rng: random.Random
) -> dict[str, str]:
    """Each function is right with probability `skill`, and otherwise a known mistake or blank."""
    answers = {cell.id: WRITTEN for cell in assignment.with_role(Role.WRITTEN) if skill}
    model = model_answers(assignment)
    for cell in assignment.with_role(Role.ANSWER):
        own = [each for each in known if answer_cell(assignment, each.function) is cell]
        right = [model[cell.id], *(each.source for each in own if not each.mistake)]
        wrong = [cell.starter, *(each.source for each in own if each.mistake and skill)]
        # As in a real class, a few mistakes are far more common than the rest.
        weights = [0.2, *(1 / rank**2 for rank in range(1, len(wrong)))]
        is_right = rng.random() < skill
        answers[cell.id] = rng.choice(right) if is_right else rng.choices(wrong, weights)[0]
    return answers


def as_handed_in(assignment: Assignment, answers: Mapping[str, str], mishap: str = "") -> Files:
    """The files of one submission, after the mishap of that name if there is one."""
    name, data = f"{assignment.name}.ipynb", submission(assignment, answers)
    if mishap in FILE_MISHAPS:
        return FILE_MISHAPS[mishap](name, data)
    notebook = json.loads(data)
    if mishap:
        NOTEBOOK_MISHAPS[mishap](notebook["cells"])
    return {name: json.dumps(notebook, indent=1).encode()}


def _first(cells: Cells, mark: str) -> int:
    return next(i for i, cell in enumerate(cells) if cell["metadata"]["nbgrader"][mark])


def _duplicate_answer(cells: Cells) -> None:
    at = _first(cells, "solution")
    cells.insert(at, cells[at] | {"id": "copy"})


def _strip_metadata(cells: Cells) -> None:
    for cell in cells:
        cell["metadata"] = {}


def _scratch(source: str) -> Callable[[Cells], None]:
    cell = cell_node("scratch", "code", source)
    return lambda cells: cells.insert(_first(cells, "solution"), cell)


NOTEBOOK_MISHAPS: dict[str, Callable[[Cells], object]] = {
    "duplicated answer": _duplicate_answer,
    "deleted test": lambda cells: cells.pop(_first(cells, "grade")),
    "stripped metadata": _strip_metadata,
    "magics": _scratch("%pip install seaborn\n%matplotlib widget\nname = input('Name? ')"),
    "crash": _scratch("import os\nos._exit(0)"),
    "plot": _scratch("import matplotlib.pyplot as plt\nplt.plot([1, 3, 2]);"),
}
FILE_MISHAPS: dict[str, Callable[[str, bytes], Files]] = {
    "renamed": lambda name, data: {name.replace(".ipynb", " (1).ipynb"): data},
    "byte order mark": lambda name, data: {name: b"\xef\xbb\xbf" + data},
    "cut short": lambda name, data: {name: data[: len(data) // 2]},
    "only a PDF": lambda name, data: {name.replace(".ipynb", ".pdf"): b"%PDF-1.7\n"},
}
