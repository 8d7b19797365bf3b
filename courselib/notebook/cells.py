"""An assignment's cells, each with the role that nbgrader's metadata gives it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import Any

from courselib.notebook.key_text import KEY
from courselib.notebook.markers import SOLUTION
from courselib.notebook.writing import Node, cell_node

DEFINITION = re.compile(r"^[ \t]*(?:def|class)[ \t]+(\w+)|^(\w+)[ \t]*=(?!=)", re.MULTILINE)
_PLACEHOLDER = re.compile(r"pass|\.\.\.|raise NotImplementedError.*")
_LINK_TO_LECTURE = re.compile(r"\[([^][]{1,80})\]\([^()\s]{1,300}\.(?:ipynb|html)[^()\s]{0,300}\)")


class Role(Enum):
    GIVEN = "given"  # text, or code that the students only run
    ANSWER = "answer"  # code that test cells grade
    WRITTEN = "written"  # an answer that a person marks
    TASK = "task"  # a statement that a person gives marks for
    TEST = "test"


@dataclass(frozen=True)
class Cell:
    # nbgrader's grade_id, or the Jupyter id where there is none. In an assignment of several
    # notebooks, where those may repeat, it starts with the notebook's name and a slash.
    id: str
    jupyter_id: str
    role: Role
    kind: str  # "code", "markdown" or "raw"
    source: str  # with solutions and hidden tests, where the notebook has them
    starter: str  # without them
    points: float
    metadata: dict[str, Any]  # as released, with nbgrader's checksum
    notebook: str = ""  # its file's name without .ipynb

    @property
    def grade_id(self) -> str:
        """Its name within its own notebook, and in nbgrader's tables."""
        return self.metadata.get("nbgrader", {}).get("grade_id") or self.jupyter_id

    @classmethod
    def from_node(cls, node: Node, notebook: str = "") -> "Cell":
        """Its `source` and `starter` are both the node's text."""
        marks, text = node["metadata"].get("nbgrader", {}), "".join(node["source"])
        if marks.get("task"):
            role = Role.TASK
        elif marks.get("solution"):
            role = Role.WRITTEN if marks.get("grade") else Role.ANSWER
        else:
            role = Role.TEST if marks.get("grade") else Role.GIVEN
        jupyter_id = node.get("id", "")
        return cls(
            id=marks.get("grade_id") or jupyter_id,
            jupyter_id=jupyter_id,
            role=role,
            kind=node["cell_type"],
            source=text,
            starter=text,
            points=0.0 if role in (Role.GIVEN, Role.ANSWER) else float(marks.get("points", 0)),
            metadata=dict(node["metadata"]),
            notebook=notebook,
        )

    def node(self, text: str) -> Node:
        return cell_node(self.jupyter_id, self.kind, text, self.metadata)

    @cached_property
    def defines(self) -> tuple[str, ...]:
        """The functions, or else the variables, that an answer cell is there to define."""
        for text in (self.starter, self.source):
            for pattern in (r"^(?:def|class) +(\w+)", r"^(\w+) *=(?!=)"):
                if names := re.findall(pattern, text, re.MULTILINE):
                    return tuple(names)
        return ()

    @property
    def lacks_model_answer(self) -> bool:
        """nbgrader lets a source notebook hold only a placeholder, with the answers elsewhere."""
        if self.role is not Role.ANSWER:
            return False
        regions = SOLUTION.contents(self.source)
        text = "\n".join(regions) if regions else self.source
        lines = [code for line in text.split("\n") if (code := line.partition("#")[0].strip())]
        placeholders = [bool(_PLACEHOLDER.fullmatch(line)) for line in lines]
        return all(placeholders) or (not regions and any(placeholders))

    @cached_property
    def essence(self) -> str:
        return essence(self.starter)

    def without_stub(self, text: str) -> str:
        """`text` less the unfinished starter code, whatever comments were typed into that."""
        if "NotImplementedError" not in self.starter:
            return text
        lines = [re.escape(line) for line in self.essence.split("\n") if not line.startswith("#")]
        return re.sub("^" + r"(?:\s|#.*+)*+".join(lines), "", text, flags=re.MULTILINE)

    @property
    def runs(self) -> bool:
        """A given cell that only illustrates is tagged as nbclient expects, and costs no time."""
        return self.kind == "code" and "skip-execution" not in self.metadata.get("tags", ())


def with_unique_ids(cells: Sequence[Cell]) -> list[Cell]:
    """The cells of all an assignment's notebooks, whose own ids may repeat between them."""
    if len({cell.notebook for cell in cells}) == 1:
        return list(cells)
    return [replace(cell, id=f"{cell.notebook}/{cell.grade_id}") for cell in cells]


def essence(text: str) -> str:
    """What is left of a cell without editors' white space, and the key and links of a release."""
    text = _LINK_TO_LECTURE.sub(r"\1", KEY.sub("", text, count=1))
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))
