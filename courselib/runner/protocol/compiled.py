"""A cell as code that is ready to run, one statement at a time.

The judge compiles what it can. It has parsed the cell already and does this once for both runs,
while a new process is slow to do it and would do it in each.
"""

import __future__

import ast
import marshal
import re
import warnings
from collections.abc import Sequence
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

from courselib.notebook.bindings import bindings
from courselib.notebook.key_text import KEY
from courselib.notebook.statements import Statement, Unparsed

_FUTURES = __future__.annotations.compiler_flag  # the one that still changes what code means


class Compiled(NamedTuple):
    """One statement."""

    code: CodeType | Exception  # or why there is none
    line: int | None
    is_displayed: bool  # whether a notebook shows its value
    # It can neither hang nor crash, if this module and this name in it are loaded.
    instant_with: tuple[str, ...] | None


def cell_name(number: int) -> str:
    return f"<cell {number}>"


def futures_of(code: CodeType) -> int:
    """What `from __future__` has switched on, which holds for all later statements too."""
    return code.co_flags & _FUTURES


def compile_cell(
    source: str, parts: Sequence[Statement], name: str, futures: int = 0
) -> list[Compiled]:
    compiled = []
    silenced = re.search(r";(?:\s|#.*+)*+\Z", source[-500:])
    for statement in parts:
        code = _compile(statement, name, futures)
        futures |= futures_of(code) if isinstance(code, CodeType) else 0
        is_displayed = statement is parts[-1] and not silenced
        compiled.append(Compiled(code, statement.lineno, is_displayed, _instant_with(statement)))
    return compiled


@lru_cache(maxsize=256)
def pack_cell(source: str, name: str) -> bytes | None:
    """None if it is long, or has any fault or warning, which its own process is to report."""
    parts = [each.node for each in bindings(source)]
    if None in parts or KEY.search(source):  # `bindings` leaves the key out
        return None
    with warnings.catch_warnings(action="error"):
        compiled = compile_cell(source, list(filter(None, parts)), name)
    is_sound = all(isinstance(each.code, CodeType) for each in compiled)
    return marshal.dumps((name, list(map(tuple, compiled)))) if is_sound else None


def unpack_cell(packed: bytes, name: str) -> list[Compiled] | None:
    """None if it was compiled under another name, as happens after a cell is left out."""
    compiled_as, parts = marshal.loads(packed)
    return list(map(Compiled._make, parts)) if compiled_as == name else None


def _compile(statement: Statement, name: str, futures: int) -> CodeType | Exception:
    if isinstance(statement, Unparsed):
        return statement
    flags = futures | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    tree: ast.Module | ast.Expression
    if isinstance(statement, ast.Expr):
        tree, mode = ast.Expression(statement.value), "eval"
    else:
        tree, mode = ast.Module([statement], []), "exec"
    try:
        return compile(tree, name, mode, flags, dont_inherit=True, optimize=0)
    except Exception as error:
        return error


def _instant_with(statement: Statement) -> tuple[str, ...] | None:
    match statement:
        case ast.FunctionDef(args=args, decorator_list=[], returns=None):
            parameters = (each for each in ast.walk(args) if isinstance(each, ast.expr))
            return () if all(isinstance(each, ast.Constant) for each in parameters) else None
        case ast.Import([name]):
            return (name.name,)
        case ast.ImportFrom(str(module), [name], 0):
            return module, name.name
    return None
