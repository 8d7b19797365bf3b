"""Which cells can change how a test turns out, so that an edit elsewhere is not proved again."""

import ast
from collections.abc import Collection, Sequence

from courselib.notebook.cells import Cell, Role
from courselib.notebook.statements import statements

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
            if cell.id not in needed and wanted & _bound_names(statements(cell.source)):
                needed.add(cell.id)
                texts.append(cell.source)
    return [cell for cell in earlier if cell.id in needed]


def _may_have_effects(cell: Cell) -> bool:
    if cell.role is Role.TEST:
        return False  # a problem is proved with its own tests alone
    only_defines = all(isinstance(node, _DEFINITIONS) for node in statements(cell.source))
    return cell.runs and (cell.role is Role.GIVEN or not only_defines)


def _free_names(source: str) -> set[str]:
    """The names that a cell reads and has not bound itself by then."""
    nodes = statements(source)
    free: set[str] = set()
    for at, node in enumerate(nodes):
        if isinstance(node, ast.stmt):
            read = {
                n.id for n in ast.walk(node) if isinstance(n, ast.Name) and not _is_store(n)
            } | ({ast.unparse(node.target)} if isinstance(node, ast.AugAssign) else set())
            free |= read - _bound_names(nodes[:at])
    return free


def _bound_names(nodes: Sequence[ast.AST | SyntaxError]) -> set[str]:
    names = set()
    for node in nodes:
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                names.add(name)
            case ast.alias(name=name, asname=asname):
                names.add((asname or name).partition(".")[0])
            case ast.Name(id=name) if _is_store(node):
                names.add(name)
            case ast.AST():
                names |= _bound_names(list(ast.iter_child_nodes(node)))
    return names


def _is_store(name: ast.Name) -> bool:
    return isinstance(name.ctx, ast.Store)
