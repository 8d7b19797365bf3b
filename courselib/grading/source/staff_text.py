"""Rubrics and model answers that stand outside nbgrader's markers, where it would release them."""

import re

from courselib.notebook.cells import Cell, Role
from courselib.notebook.markers import MARK_SCHEME, SOLUTION

_LABELS = (
    r"(?:(?:grading|marking|scoring) +)?rubrics?"
    r"|(?:grading|marking|mark|scoring) +(?:notes?|scheme|guide(?:lines)?|key)"
    r"|(?:notes? +)?(?:for|to) +(?:the +)?(?:markers?|graders?|TAs?|staff|instructors?)(?: +only)?"
    r"|(?:marker|grader|TA|staff|instructor)(?:'?s'?)? +(?:notes?|only)"
    r"|(?:model|sample|reference) +(?:answer|solution)s?|answer +key"
)
_AFTER_LABEL = r"(?: *\([^)\n]*\))?(?:[*_ ]|</\w+>)*"
# A label opens a line or, with a colon or in bold, a sentence. "See the rubric." is none.
_LABEL = re.compile(
    rf"^(?:[ \t#>*_=(\[-]|<\w+>)*(?:{_LABELS}){_AFTER_LABEL}(?:[:.=\u2013\u2014-]|$)"
    rf"|(?<=[.?!:] )[*_(\[]*(?:{_LABELS}){_AFTER_LABEL}:"
    rf"|\*\*(?:{_LABELS}){_AFTER_LABEL}[:.]?\*\*"
    r"|^[ \t#>*-]*(?:award|give|deduct) +\d[\d.]* +(?:points?|marks?|pts?)\b",
    re.IGNORECASE | re.MULTILINE,
)
_HTML_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_CLOSING = re.compile(r"(?:\s|</\w+>|[`$|-])*")  # of a box, formula or table round the answer
_REGION = re.compile(f"{SOLUTION.pattern.pattern}|{MARK_SCHEME.pattern.pattern}", re.MULTILINE)


def without_staff_text(cell: Cell) -> str:
    """The source of a cell that a person marks, less what only its marker should read.

    What leads up to a solution is taken for the question. Text that follows the last one is not.
    """
    has_solution = SOLUTION.begin in cell.source
    if not (cell.role is Role.TASK or (cell.role is Role.WRITTEN and has_solution)):
        return cell.source  # nbgrader replaces a whole answer that has no markers
    strip = _strip_code if cell.kind == "code" else _strip_prose
    regions = list(_REGION.finditer(cell.source))
    last = max((r.end() for r in regions if SOLUTION.begin in r[0]), default=0)
    kept, start = [], 0
    for end, region in [*((r.start(), r[0]) for r in regions), (len(cell.source), "")]:
        text = cell.source[start:end]
        trails = has_solution and cell.kind != "code" and start >= last
        kept += ["" if trails and not _CLOSING.fullmatch(text) else strip(text), region]
        start = end + len(region)
    text = "".join(kept)
    return text if text == cell.source else text.rstrip()


def _strip_prose(text: str) -> str:
    text = _HTML_COMMENT.sub("", text)
    label = _LABEL.search(text)
    return f"{text[: label.start()].rstrip()}\n".lstrip("\n") if label else text


def _strip_code(text: str) -> str:
    """From a label to the end of the comments, or of the string, in which it stands."""
    text = re.sub(r"(?m)(?:^[ \t]*)?#.*(?:\n\s*#.*)*", lambda run: _strip_comments(run[0]), text)
    return re.sub(
        r"(?s)(\"{3}|'{3})(.*?)\1",
        lambda string: f"{string[1]}{_strip_prose(string[2])}{string[1]}",
        text,
    )


def _strip_comments(run: str) -> str:
    label = _LABEL.search(run)
    return run[: label.start()].rstrip() if label else run
