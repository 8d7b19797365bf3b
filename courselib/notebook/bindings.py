"""Which names each top-level statement binds and uses. The code is only parsed here, never run."""

import ast
import symtable
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from courselib.notebook.cells import DEFINITION
from courselib.notebook.key_text import KEY
from courselib.notebook.statements import Statement, Unparsed, statements

# Characters worth parsing in the grader's own process, where no clock runs.
LONGEST_CELL, LONGEST_NOTEBOOK = 20_000, 100_000
ANY_NAME = "*"  # what `import *` and `%run` bind

_GROWING_METHODS = {"append", "extend", "insert", "add", "update", "fit"}


@dataclass(frozen=True, eq=False)
class Binding:
    """One statement."""

    node: ast.stmt | None  # None if it could not be parsed
    binds: frozenset[str]
    uses: frozenset[str] = frozenset()
    changes: frozenset[str] = frozenset()  # in place, as `x[0] = 1` and `x.append(1)` do
    imports: Mapping[str, str] = field(default_factory=dict)  # "np": "numpy"

    @property
    def text(self) -> str:
        return ast.unparse(self.node) if self.node else ""


@lru_cache(maxsize=2048)
def bindings(cell: str, longest: float = LONGEST_CELL) -> tuple[Binding, ...]:
    cell = KEY.sub("", cell, count=1)
    return tuple(map(_binding, statements(cell))) if len(cell) <= longest else (_guessed(cell),)


def staff_bindings(cell: str) -> tuple[Binding, ...]:
    """The assignment's own cells are parsed whatever their length."""
    return bindings(cell, float("inf"))


def needed(names: Iterable[str], code: Iterable[Binding]) -> set[str]:
    """These names, and all that the statements which give them their values depend on."""
    uses: dict[str, set[str]] = {}
    for binding in code:
        for name in binding.binds | binding.changes:
            uses.setdefault(name, set()).update(binding.uses)
    found, todo = set(), list(names)
    while todo:
        if (name := todo.pop()) not in found:
            found.add(name)
            todo += uses.get(name, ())
    return found


def imported_paths(code: Iterable[Binding]) -> set[str]:
    """All that the code reaches through its imports, such as "numpy.testing.assert_allclose"."""
    aliases: dict[str, str] = {}
    paths: set[str] = set()
    for binding in code:
        for node in ast.walk(binding.node) if binding.node else ():
            if isinstance(node, ast.Import | ast.ImportFrom):
                aliases |= _imports(node)
                paths.update(_modules(node), _imports(node).values())
            elif isinstance(node, ast.Attribute) and _root(node) in aliases:
                root, _, rest = ast.unparse(node).partition(".")
                if root in aliases and rest.replace(".", "").isidentifier():
                    paths.add(f"{aliases[root]}.{rest}")
    return paths


def _binding(statement: Statement) -> Binding:
    if isinstance(statement, Unparsed):
        return _guessed(statement.block)
    try:
        text = ast.unparse(statement)
        with warnings.catch_warnings(action="ignore"):
            top = symtable.symtable(text, "<cell>", "exec")
    except (SyntaxError, ValueError, RuntimeError, MemoryError):
        return Binding(None, frozenset(filter(None, [getattr(statement, "name", "")])))
    binds = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
    shared = [symbol for scope in _scopes(top) for symbol in scope.get_symbols()]
    uses = {s.get_name() for s in shared if s.is_global() and s.is_referenced()}
    if isinstance(statement, ast.AugAssign):  # symtable sees only the assignment in `x += 1`
        uses |= binds
    changes = {s.get_name() for s in shared if s.is_declared_global() and s.is_assigned()}
    imports = _imports(statement)
    if ANY_NAME in imports or text.startswith(_runs_magic("run", "pylab")):
        binds.add(ANY_NAME)
    if not isinstance(statement, ast.FunctionDef | ast.ClassDef):
        changes.update(_changed(statement))
    return Binding(statement, frozenset(binds), frozenset(uses), frozenset(changes), imports)


def _guessed(text: str) -> Binding:
    return Binding(None, frozenset(map("".join, DEFINITION.findall(text))))


def _runs_magic(*names: str) -> tuple[str, ...]:
    return tuple(f"get_ipython().run_line_magic('{name}'" for name in names)


def _scopes(scope: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    yield scope
    for child in scope.get_children():
        yield from _scopes(child)


def _changed(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        is_part = isinstance(node, ast.Attribute | ast.Subscript)
        stored = is_part and isinstance(getattr(node, "ctx", None), ast.Store)
        if (stored or getattr(node, "attr", "") in _GROWING_METHODS) and (name := _root(node)):
            yield name


def _root(node: ast.AST) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _imports(node: ast.stmt) -> dict[str, str]:
    if isinstance(node, ast.ImportFrom):
        return {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
    if isinstance(node, ast.Import):
        tops = {a.name.partition(".")[0] for a in node.names if not a.asname}
        return {top: top for top in tops} | {a.asname: a.name for a in node.names if a.asname}
    return {}


def _modules(node: ast.Import | ast.ImportFrom) -> list[str]:
    return [node.module or ""] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]
