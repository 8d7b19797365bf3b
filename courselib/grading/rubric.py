"""A question's rubric: a list of items with points, written in Markdown below the model answer."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from courselib.notebook.cells import Cell, Role
from courselib.notebook.markers import MARK_SCHEME, SOLUTION

_LABEL = r"(?:(?:grading |marking )?rubric|mark(?:ing)? scheme)(?: \([^)\n]*\))?"
_HEADING = re.compile(
    rf"(?im)^[ \t]*(?:#+ *)?(?:(\*\*|__){_LABEL}[.:]?\1[.:]?|{_LABEL}(?:[.:]|[ \t]*$))[ \t]*"
)
_ITEM = re.compile(
    r"""^[ \t]*(?:[-*+]|\d+[.)])[ \t]+
    \[[ ]*(?P<points>[-+−–]?[ ]*(?:\d+(?:[.,]\d+)?|[.,]\d+))
    [ ]*(?:points?|pts?|marks?)?[ ]*\]:?[ \t]+
    (?P<text>\S.*(?:\n[ \t]+(?![-*+][ ]|\d+[.)][ ])\S.*)*)\n?""",
    re.MULTILINE | re.VERBOSE,
)
_AS_PYTHON_WRITES = str.maketrans("−–,", "--.", " ")


@dataclass(frozen=True)
class RubricItem:
    id: str
    text: str  # Markdown, which a student reads if it applies to them
    points: float


@dataclass(frozen=True)
class Rubric:
    items: tuple[RubricItem, ...] = ()
    deducts: bool = True  # a mark starts from the question's points, and not from 0

    @classmethod
    def of(cls, items: Collection[RubricItem]) -> "Rubric":
        """Its first item that is worth anything says which way it counts."""
        return cls(tuple(items), next((item.points < 0 for item in items if item.points), True))

    def applied(self, ids: Collection[str]) -> tuple[RubricItem, ...]:
        return tuple(item for item in self.items if item.id in ids)

    def total(self, ids: Collection[str], points: float, adjustment: float = 0) -> float:
        """The mark that these items give on a question worth `points`."""
        start = points if self.deducts else 0
        total = start + sum(item.points for item in self.applied(ids))
        return round(_within(_within(total, points) + adjustment, points), 6)


@dataclass(frozen=True)
class MarkScheme:
    """What a source cell tells its markers."""

    model_answer: str
    notes: str  # all of the rubric that is not an item
    items: tuple[tuple[str, float], ...]  # text and points

    @classmethod
    def of(cls, cell: Cell) -> "MarkScheme":
        if cell.role is Role.TEST:
            return cls("", "", ())
        model, *rest = _HEADING.split(SOLUTION.unwrap(MARK_SCHEME.replace(cell.source)), maxsplit=1)
        rubric = "\n".join([*rest[1:], *MARK_SCHEME.contents(cell.source)])
        if cell.kind == "code":
            rubric = re.sub(r"(?m)^[ \t]*# ?", "", rubric)
        items = tuple(
            (" ".join(item["text"].split()), float(item["points"].translate(_AS_PYTHON_WRITES)))
            for item in _ITEM.finditer(rubric)
        )
        notes = _HEADING.sub("", _ITEM.sub("", rubric)).strip()
        return cls("" if cell.role is Role.TASK else model.strip(), notes, items)


def _within(mark: float, points: float) -> float:
    return min(max(mark, 0.0), points)
