"""A function's text and syntax tree: what each piece is, and how to put another in its place."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import accumulate
from types import ModuleType
from typing import Any

_FUNCTIONS = (ast.FunctionDef, ast.Lambda)


class Syntax:
    """It lists only the statements on `lines`: those that ran for the example that failed."""

    def __init__(self, text: str, lines: Collection[int], namespace: dict[str, Any]) -> None:
        self.text, self.lines, self.namespace = text, lines, namespace
        self._bytes = text.encode()  # the tree counts its columns in bytes
        self._starts = [0, *accumulate(map(len, self._bytes.splitlines(keepends=True)))]
        self._parents: dict[ast.AST, Any] = {}
        self._nodes: list[Any] = []
        self._visit(ast.parse(text))

    def _with(self, new: str, nodes: Sequence[ast.AST]) -> str:
        text = self._bytes
        for node in sorted(nodes, key=self._span, reverse=True):
            start, end = self._span(node)
            padded = new + "\n" * (self._code(node).count("\n") - new.count("\n"))
            is_value = isinstance(node, ast.expr) and not self._is_target(node)
            text = text[:start] + (f"({padded})" if is_value else padded).encode() + text[end:]
        return text.decode()

    @cached_property
    def _twins(self) -> dict[str, list[ast.expr]]:
        twins = defaultdict(list)
        for node in self._nodes:
            if isinstance(node, ast.expr) and not self._is_target(node):
                twins[self._code(node)].append(node)
        return twins

    def _visit(self, node: ast.AST) -> None:
        """Signatures are given, and what is printed or said in an error is not graded."""
        for field, value in ast.iter_fields(node):
            if isinstance(node, _FUNCTIONS) and field != "body":
                continue
            for child in value if isinstance(value, list) else [value]:
                if not isinstance(child, ast.AST) or isinstance(child, ast.JoinedStr):
                    continue
                self._parents[child] = node
                if isinstance(child, ast.stmt) and not self._ran(child):
                    continue
                if isinstance(child, ast.stmt | ast.expr) and not isinstance(node, ast.Module):
                    self._nodes.append(child)
                said = isinstance(child, ast.Expr) and called(child.value) == "print"
                if not said and not isinstance(child, ast.Raise):
                    self._visit(child)

    def _ran(self, node: ast.stmt) -> bool:
        return any(line in self.lines for line in range(node.lineno, (node.end_lineno or 0) + 1))

    def _span(self, node: Any) -> tuple[int, int]:
        start = self._starts[node.lineno - 1] + node.col_offset
        return start, self._starts[node.end_lineno - 1] + node.end_col_offset

    def _code(self, node: ast.AST) -> str:
        return self._bytes[slice(*self._span(node))].decode()

    def _enclosing(self, node: ast.AST, kinds: tuple[type, ...]) -> Any:
        """The nearest such node round this one, within its function."""
        while node := self._parents.get(node):  # type: ignore[assignment]
            if isinstance(node, kinds):
                return node
            if isinstance(node, _FUNCTIONS):
                break
        return None

    @cached_property
    def _bindings(self) -> list[tuple[str, Any]]:
        nodes = ast.walk(next(iter(self._parents.values())))
        found = [
            (node.arg if isinstance(node, ast.arg) else node.id, node)
            for node in nodes
            if isinstance(node, ast.arg) or (isinstance(node, ast.Name) and self._is_target(node))
        ]
        return sorted(found, key=lambda pair: (pair[1].lineno, pair[1].col_offset))

    @cached_property
    def _parameters(self) -> list[str]:
        return list(dict.fromkeys(n for n, node in self._bindings if isinstance(node, ast.arg)))

    def _in_scope(self, node: Any) -> list[str]:
        """The variables that have been given a value by then, the latest first."""
        bound = (name for name, at in reversed(self._bindings) if at.lineno <= node.lineno)
        return [name for name in dict.fromkeys(bound) if name != "_"]

    def _names_in(self, node: ast.AST) -> list[str]:
        used = {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}
        return [name for name in self._in_scope(node) if name in used]

    def _is_outside(self, name: str, node: ast.AST) -> bool:
        value = self.namespace.get(name, builtins)
        is_data = not callable(value) and not isinstance(value, ModuleType)
        is_function = callable(value) and getattr(value, "__globals__", None) is self.namespace
        return (is_data or is_function) and all(name != bound for bound, _ in self._bindings)

    def _is_end_of_range(self, node: ast.AST) -> bool:
        parent = self._parents.get(node)
        is_argument = called(parent) in ("range", "arange") and node is not parent.func  # type: ignore[arg-type,union-attr]
        return is_argument or isinstance(parent, ast.Slice)

    def _is_target(self, node: ast.AST) -> bool:
        return isinstance(getattr(node, "ctx", None), ast.Store)

    def _is_value(self, node: ast.AST) -> bool:
        """Whether it could be a number or an array: not a module, nor a function being called."""
        parent = self._parents[node]
        if self._is_target(node) or getattr(parent, "func", None) is node:
            return False
        if isinstance(node, ast.Name):
            return not isinstance(self.namespace.get(node.id), ModuleType)
        if isinstance(node, ast.Attribute):
            return not isinstance(parent, ast.Attribute)
        return isinstance(node, ast.BinOp | ast.Call | ast.Subscript | ast.UnaryOp)

    def _is_whole(self, node: ast.AST) -> bool:
        parent = self._parents[node]
        parent = self._parents[parent] if isinstance(parent, ast.Tuple) else parent
        return isinstance(parent, ast.Assign | ast.AugAssign | ast.Return | ast.Lambda)


def called(node: ast.AST) -> str:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name
    return ""
