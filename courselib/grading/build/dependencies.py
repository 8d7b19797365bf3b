"""Which cells can change how a test turns out, so that an edit elsewhere is not proved again."""

import ast
from collections.abc import Collection, Sequence

from courselib.notebook.bindings import ANY_NAME, staff_bindings
from courselib.notebook.cells import Cell, Role

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


def depended_on(
    cells: Sequence[Cell], problem: Collection[Cell], code: Sequence[str]
) -> list[Cell]:
    """The cells of a `problem`, and those before its end that it or this other `code` may rest on.

    An earlier check, or an answer that only defines, counts if a name leads to it. Any other code
    may have effects that no name shows, and always counts.
    """
    last = max(map(cells.index, problem))
    earlier = [cell for cell in cells[: last + 1] if cell.kind == "code"]
    needed = {cell.id for cell in earlier if cell in problem or _may_have_effects(cell)}
    texts = [*code, *(cell.source for cell in earlier if cell.id in needed)]
    while texts:
        wanted = _free_names(texts.pop())
        for cell in earlier:
            if cell.id not in needed and any(b.binds & wanted for b in staff_bindings(cell.source)):
                needed.add(cell.id)
                texts.append(cell.source)
    return [cell for cell in earlier if cell.id in needed]


def _may_have_effects(cell: Cell) -> bool:
    if cell.role is Role.TEST:
        return False  # a problem is proved with its own tests alone
    only_defines = all(isinstance(b.node, _DEFINITIONS) for b in staff_bindings(cell.source))
    return cell.runs and (cell.role is Role.GIVEN or not only_defines)


def _free_names(source: str) -> set[str]:
    """The names that a cell reads and has not bound itself by then, and any that `*` imports."""
    free, bound = {ANY_NAME}, set[str]()
    for each in staff_bindings(source):
        free |= each.uses - bound
        bound |= each.binds
    return free
