"""The text of a student's function and of the helpers that it calls, read beside their code."""

import ast
import inspect
import linecache
import textwrap
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import CodeType, FunctionType
from typing import Any, NamedTuple

MAX_CHARACTERS = 20_000  # a longer function is not read


@dataclass(frozen=True)
class Definition:
    name: str
    text: str
    first_line: int  # in its cell
    cell: str  # the name that its code was compiled under

    @cached_property
    def tree(self) -> ast.Module:
        return ast.parse(self.text)

    def quote(self, line: int, under_test: "Definition") -> str:
        """Where a line of this text is, and what it says."""
        said = self.text.split("\n")[line - 1].strip().replace("`", "'")
        said = said if len(said) <= 120 else f"{said[:117]}..."
        within = "" if self.cell == under_test.cell else f" of the cell with `{self.name}`"
        return f"line {self.first_line + line - 1}{within}, `{said}`"


class Outline(NamedTuple):
    parameters: list[str]
    docstring: str
    calls: list[str]  # the notebook's other functions that it uses
    unused: list[str]  # parameters
    raises: bool  # whether it or a helper names an error


def definitions(namespace: dict[str, Any], name: str) -> list[Definition]:
    """The function first, then each function of the notebook that it uses, however indirectly."""
    found: dict[str, Definition] = {}
    waiting = [name]
    for each in waiting:
        function = own_function(namespace, each)
        if function and (definition := _read(each, function)):
            found[each] = definition
            waiting += [n for n in dict.fromkeys(_names(function.__code__)) if n not in waiting]
    return list(found.values()) if name in found else []


def outline(namespace: dict[str, Any], name: str) -> Outline:
    function, parts = own_function(namespace, name), definitions(namespace, name)
    if not function or not parts:
        return Outline([], "", [], [], False)
    code = function.__code__
    parameters = list(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
    nodes = [node for node in ast.walk(parts[0].tree) if isinstance(node, ast.Name)]
    used = {node.id for node in nodes if isinstance(node.ctx, ast.Load)}
    unused = [parameter for parameter in parameters if parameter not in used]
    calls, raises = [p.name for p in parts[1:]], any("Error" in p.text for p in parts)
    return Outline(parameters, function.__doc__ or "", calls, unused, raises)


def own_function(namespace: dict[str, Any], name: str) -> FunctionType | None:
    value = namespace.get(name)
    function = inspect.unwrap(value) if callable(value) and not isinstance(value, type) else None
    is_own = isinstance(function, FunctionType) and function.__globals__ is namespace
    return function if is_own else None


def _read(name: str, function: FunctionType) -> Definition | None:
    code = function.__code__
    lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 :]
    return _parse(name, tuple(lines), code.co_firstlineno, code.co_filename)


@lru_cache(maxsize=32)
def _parse(name: str, lines: tuple[str, ...], first_line: int, cell: str) -> Definition | None:
    try:
        text = textwrap.dedent("".join(inspect.getblock(list(lines)))).rstrip()
        definition = Definition(name, f"{text}\n", first_line, cell)
        match definition.tree.body if len(text) <= MAX_CHARACTERS else []:
            case [ast.FunctionDef(name=bound) | ast.Assign([ast.Name(bound)], ast.Lambda())]:
                return definition if bound == name else None
    except (SyntaxError, ValueError, tokenize.TokenError, RecursionError):
        pass
    return None


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
