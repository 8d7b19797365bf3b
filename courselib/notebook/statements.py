"""Splits a cell into statements that run one by one, so that a fault costs only its own."""

import ast
import copy
import re
import warnings
from collections.abc import Iterator
from itertools import pairwise
from typing import Any


class Unparsed(SyntaxError):
    """A part of a cell that is not Python."""

    block = ""  # its text


Statement = ast.stmt | Unparsed

_CONTINUES = re.compile(r"\s|$|#|[)\]}]|(else|elif|except|finally)\b")
# These wrap ordinary code. Other cell magics (%%bash, %%timeit, %%html) define nothing.
_WRAPPER = re.compile(r"\A\s*(?:#.*\n\s*)*%%(?:time|capture|prun|debug)\b.*")
# Taken off the line, since only then can its assignment reach a function's variables.
_TIMED_LINE = re.compile(r"^([ \t]*)%time[ \t]+", re.MULTILINE)
_WEB_SPACES = str.maketrans({"\xa0": " ", "\u200b": None})  # pasted from a page or an email
_LOOK_AHEAD = 40  # margin lines that one statement may span, as a long string does


def statements(source: str) -> list[Statement]:
    source = _WRAPPER.sub(lambda found: "\n" * found[0].count("\n"), source)
    whole = _parse(source, 0)
    parts = _salvage(source) if isinstance(whole, Unparsed) else whole
    found = [single for part in parts for single in _one_import_each(part)]
    if "set_trace" in source:
        return [_NoDebugger().visit(s) if isinstance(s, ast.stmt) else s for s in found]
    return found


def _one_import_each(statement: Statement) -> list[Statement]:
    """A package that only the student has must not take the rest of its line with it."""
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return [statement]
    copies = [copy.copy(statement) for _ in statement.names]
    for each, name in zip(copies, statement.names, strict=True):
        each.names = [name]
    return list(copies)


class _NoDebugger(ast.NodeTransformer):
    """Drops breakpoints, whose debugger may not be installed here or may want a terminal."""

    def visit(self, node: ast.AST) -> Any:
        match node:
            case (
                ast.Expr(ast.Call(ast.Name("set_trace") | ast.Attribute(attr="set_trace")))
                | ast.Import([ast.alias("ipdb" | "pudb")])
                | ast.ImportFrom(names=[ast.alias("set_trace", None)])
            ):
                return ast.copy_location(ast.Pass(), node)
        return self.generic_visit(node)


def _parse(text: str, lines_above: int) -> list[ast.stmt] | Unparsed:
    with warnings.catch_warnings(action="ignore"):
        for translate in (str, _translate_magics):
            try:
                text = translate(text)
                tree = ast.parse(text)
                return (ast.increment_lineno(tree, lines_above) if lines_above else tree).body
            except SyntaxError as error:
                failure = Unparsed(error.msg)
                failure.lineno = error.lineno
            except (ValueError, RuntimeError, MemoryError) as error:
                failure = Unparsed(str(error))
    failure.lineno, failure.block = (failure.lineno or 1) + lines_above, text
    return failure


def _translate_magics(text: str) -> str:
    from IPython.core.inputtransformer2 import TransformerManager

    text = _TIMED_LINE.sub(r"\1", text.translate(_WEB_SPACES))
    blank_lines = len(text) - len(text.lstrip("\n"))  # IPython drops them, and we number lines
    return "\n" * blank_lines + TransformerManager().transform_cell(text)


def _salvage(source: str) -> Iterator[Statement]:
    """The statements that do parse, between those that do not."""
    lines = source.split("\n")
    margin = [i for i, line in enumerate(lines) if i and not _CONTINUES.match(line)]
    blocks = [(a, "\n".join(lines[a:b])) for a, b in pairwise([0, *margin, len(lines)])]
    while blocks:
        start, text = blocks[0]
        first = parsed = _parse(text, start)
        taken = 1
        while _unfinished(parsed, text) and taken < min(_LOOK_AHEAD, len(blocks)):
            text += "\n" + blocks[taken][1]
            parsed, taken = _parse(text, start), taken + 1
        if isinstance(first, Unparsed) and isinstance(parsed, Unparsed):
            parsed, taken = [first], 1  # type: ignore[list-item]
        yield from parsed  # type: ignore[misc]
        del blocks[:taken]


def _unfinished(parsed: list[ast.stmt] | Unparsed, text: str) -> bool:
    if not isinstance(parsed, Unparsed):
        return False
    is_open = "never closed" in parsed.msg or "triple-quoted" in parsed.msg or "EOF" in parsed.msg
    return is_open or text.rstrip().rpartition("\n")[2].startswith("@")
