"""Splits a cell into statements that run one by one, so that a fault costs only its own."""

import ast
import re
import warnings
from collections.abc import Iterator
from itertools import pairwise

Statement = ast.stmt | SyntaxError

_CONTINUES = re.compile(r"\s|$|#|[)\]}]|(else|elif|except|finally)\b")
# These wrap ordinary code. Other cell magics (%%bash, %%timeit, %%html) define nothing.
_WRAPPER = re.compile(r"\A\s*(?:#.*\n\s*)*%%(?:time|capture|prun|debug)\b.*")
_LOOK_AHEAD = 40  # margin lines that one statement may span, as a long string does


def statements(source: str) -> list[Statement]:
    source = _WRAPPER.sub(lambda found: "\n" * found[0].count("\n"), source)
    whole = _parse(source, 0)
    return list(_salvage(source)) if isinstance(whole, SyntaxError) else list(whole)


def _parse(text: str, lines_above: int) -> list[ast.stmt] | SyntaxError:
    with warnings.catch_warnings(action="ignore"):
        for translate in (str, _translate_magics):
            try:
                return ast.increment_lineno(ast.parse(translate(text)), lines_above).body
            except SyntaxError as error:
                failure = error
            except (ValueError, RuntimeError, MemoryError) as error:
                failure = SyntaxError(str(error))
    failure.lineno = (failure.lineno or 1) + lines_above
    return failure.with_traceback(None)


def _translate_magics(text: str) -> str:
    from IPython.core.inputtransformer2 import TransformerManager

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
        if isinstance(first, SyntaxError) and isinstance(parsed, SyntaxError):
            parsed, taken = [first], 1  # type: ignore[list-item]
        yield from parsed  # type: ignore[misc]
        del blocks[:taken]


def _unfinished(parsed: list[ast.stmt] | SyntaxError, text: str) -> bool:
    if not isinstance(parsed, SyntaxError):
        return False
    is_open = "never closed" in parsed.msg or "triple-quoted" in parsed.msg or "EOF" in parsed.msg
    return is_open or text.rstrip().rpartition("\n")[2].startswith("@")
