"""Break a formula into the lines in which one would write it on a board."""

import re
from collections.abc import Collection

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|.", re.DOTALL)
_OPENING = {"{", r"\left", r"\begin"}
_CLOSING = {"}", r"\right", r"\end"}
_EQUALITIES = {"=", r"\approx", r"\propto"}
_RELATIONS = _EQUALITIES | {"<", ">", r"\le", r"\leq", r"\ge", r"\geq", r"\to", r"\longrightarrow"}
_RELATIONS |= {r"\xrightarrow", r"\sim"}
_ALIGNED = re.compile(r"\\begin\{aligned\}(.*)\\end\{aligned\}[\s.,]*", re.DOTALL)


def _split(tex: str, before: Collection[str], *, in_brackets: bool = False) -> list[str]:
    """Cut before each of these tokens, except inside a group."""
    pieces, groups, brackets = [""], 0, 0
    for token in _TOKEN.findall(tex):
        if token in before and not groups and (in_brackets or not brackets):
            pieces.append("")
        pieces[-1] += token
        groups += (token in _OPENING) - (token in _CLOSING)
        brackets += (token in ("(", "[", r"\{")) - (token in (")", "]", r"\}"))
    return pieces


def _statements(tex: str) -> list[str]:
    """Wide spaces part statements. A side condition joins the last, and a "so" joins the next."""
    statements: list[str] = []
    waiting = ""
    for part in _split(tex, {r"\quad", r"\qquad"}):
        if len(_split(part, _EQUALITIES)) > 1 or (not statements and _has_relation(part)):
            statements.append(re.sub(r"^\s*\\q?quad", "", waiting + part))
            waiting = ""
        else:
            waiting += part
    *earlier, last = statements or [""]
    return [*earlier, last + waiting]


def _has_relation(tex: str) -> bool:
    return len(_split(tex, _RELATIONS)) > 1


def lines_of(tex: str) -> list[tuple[str, str]]:
    """Each line's left side, which may be empty, and the rest from its relation on."""
    lines = []
    if aligned := _ALIGNED.fullmatch(tex.strip()):
        for row in _split(aligned[1], {r"\\"}, in_brackets=True):
            left, *rest = _split(re.sub(r"^\\\\(\[\w+\])?", "", row), {"&"}, in_brackets=True)
            lines.append((left, r" \quad ".join(cell.removeprefix("&") for cell in rest)))
    else:
        for statement in _statements(tex):
            left, *steps = _steps(statement)
            lines += [(left, "".join(steps[:1])), *(("", step) for step in steps[1:])]
    return [(left.strip(), right.strip()) for left, right in lines if (left + right).strip()]


def _steps(statement: str) -> list[str]:
    """Cut at each relation, but leave whole what follows a wide space after the first one."""
    steps: list[str] = []
    for piece in _split(statement, _RELATIONS):
        if len(steps) > 1 and len(_split(steps[-1], {r"\quad", r"\qquad"})) > 1:
            steps[-1] += piece
        else:
            steps.append(piece)
    return steps
