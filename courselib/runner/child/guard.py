"""Keeps what a plain test calls as the assignment left it, though the namespace is shared.

A student who replaces `np.testing.assert_allclose` gains nothing, and one who happens to call a
variable `abs` loses nothing. It is no defence against code written to forge a pass.
"""

import ast
import builtins
import inspect
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from operator import is_
from typing import Any

from courselib.notebook.statements import Statement

_MISSING = object()


class Guard:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.read_by_student: set[str] = set()  # the globals that their functions look up
        self._set_by_staff: set[str] = set()  # attributes that their cells assign or mock
        self._names: dict[str, Any] = {}  # as the assignment's own cells bound them
        self._paths: set[str] = set()  # that lead to no imported module yet
        self._owners: dict[Any, dict[str, Any]] = {}  # modules and classes, with their attributes

    def watch(self, paths: Iterable[str]) -> None:
        """Note the modules and classes along these dotted paths, before any student's code."""
        self._paths = set(paths)
        self._note_owners()

    @property
    def is_watching(self) -> bool:
        """Only a notebook with plain tests pays for any of this."""
        return bool(self._owners)

    @contextmanager
    def staff_cell(self, code: Iterable[Statement]) -> Iterator[None]:
        """The assignment's own code starts from what it left, and may change anything."""
        self._set_by_staff |= attributes((s for s in code if isinstance(s, ast.stmt)), ast.Store)
        for owner, name, original in self.replaced():
            setattr(owner, name, original)
        before = dict(self.namespace)
        try:
            yield
        finally:
            for name in before.keys() - self.namespace.keys():
                self._names.pop(name, None)
            fresh = {n: v for n, v in self.namespace.items() if before.get(n, _MISSING) is not v}
            self._names.update(fresh)
            self._note_owners()

    def replaced(self) -> list[tuple[Any, str, Any]]:
        """The owner, name and original of each public function, class or module replaced."""
        return [
            (owner, name, original)
            for owner, noted in self._owners.items()
            if not _unchanged(owner, noted)
            for name, original in noted.items()
            if vars(owner).get(name) is not original and name[0] != "_"
            if callable(original) or inspect.ismodule(original)
        ]

    def undo_tampering(self) -> set[str]:
        """Put back, and name, what was replaced during a test but not by the assignment's code."""
        tampered = [each for each in self.replaced() if each[1] not in self._set_by_staff]
        for owner, name, original in tampered:
            setattr(owner, name, original)
        return {name for _, name, _ in tampered}

    def shadowed(self, tools: Collection[str], data: Collection[str]) -> dict[str, Any]:
        """The assignment's values of those of a test's names that the student has rebound."""
        found = {}
        for name in tools:
            ours = self._names.get(name, vars(builtins).get(name, _MISSING))
            theirs = self.namespace.get(name, vars(builtins).get(name, _MISSING))
            is_tool = inspect.isroutine(ours) or inspect.isclass(ours) or inspect.ismodule(ours)
            if ours is not _MISSING and ours is not theirs and (is_tool or name in data):
                found[name] = ours
        return found

    @contextmanager
    def unshadowing(self, values: dict[str, Any]) -> Iterator[None]:
        """For a while, put these values under their aliases, and back under their own names
        where the student's functions do not need theirs."""
        lent = {alias(name): value for name, value in values.items()}
        lent |= {name: value for name, value in values.items() if name not in self.read_by_student}
        theirs = {name: self.namespace[name] for name in lent if name in self.namespace}
        self.namespace.update(lent)
        try:
            yield
        finally:
            kept = [name for name in lent if self.namespace.get(name, _MISSING) is lent[name]]
            for name in kept:
                del self.namespace[name]
            self.namespace.update({name: theirs[name] for name in kept if name in theirs})

    def _note_owners(self) -> None:
        for path in [path for path in self._paths if path.partition(".")[0] in sys.modules]:
            self._paths.remove(path)
            for owner in _owners_along(path):
                self._owners.setdefault(owner, {})
        for owner, noted in self._owners.items():
            if not _unchanged(owner, noted):
                self._owners[owner] = dict(vars(owner))


def alias(name: str) -> str:
    return f"_given_{name}"


def use_aliases(test: list[ast.stmt], names: Collection[str]) -> None:
    """Make the test read these names by their aliases, unless it binds them itself."""
    nodes = [node for statement in test for node in ast.walk(statement)] if names else []
    own = {n.id for n in nodes if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load)}
    for field in ("arg", "asname", "name"):
        own.update(str(getattr(node, field, "")).partition(".")[0] for node in nodes)
    for node in nodes:
        if isinstance(node, ast.Name) and node.id in names and node.id not in own:
            node.id = alias(node.id)


def attributes(code: Iterable[ast.AST], use: type[ast.expr_context]) -> set[str]:
    """Those that the code loads, or stores. A mock names what it stores in a string."""
    nodes = [node for statement in code for node in ast.walk(statement)]
    found = {n.attr for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, use)}
    texts = (n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str))
    return found | {text.rpartition(".")[2] for text in texts} if use is ast.Store else found


def _unchanged(owner: Any, noted: dict[str, Any]) -> bool:
    now = vars(owner)
    return len(now) == len(noted) and all(map(is_, now.values(), noted.values()))


def _owners_along(path: str) -> Iterator[Any]:
    top, *rest = path.split(".")
    owner: Any = sys.modules[top]
    while inspect.ismodule(owner) or inspect.isclass(owner):
        yield owner
        owner = vars(owner).get(rest.pop(0)) if rest else None
