"""Holds the numbers in a lecture's prose to the numbers that its code prints or states."""

import ast
import re
from decimal import Decimal

# Levels and halves are choices, not results.
CONVENTIONAL = {"5%", "95%", "50%", "100%", "0.05", "0.95", "0.5"}

_REFERENCE = re.compile(
    r"^#+ \d+\.\d+"
    r"|\[\d+\.\d+(?=\]\()"
    r"|\b(?:[Ss]ections?|[Ee]xercises?|[Ll]ecture|Python)\s+\d+\.\d+(?:(?:,|\s+and|\s+to)\s+\d+\.\d+)*"
    r"|\]\([^)\s]*\)",
    re.MULTILINE,
)
_NUMBER = re.compile(
    r"(?<![\d.])(?P<digits>\d+(?:\.\d+)?)"
    r"(?:\s*\\times\s*10\^\{?(?P<tex>-?\d+)\}?|e(?P<e>[-+]?\d+))?"
    r"(?P<percent>\\?%)?"
)


def _value(match):
    """The number, keeping the place of its last digit."""
    exponent = int(match["tex"] or match["e"] or 0) - (2 if match["percent"] else 0)
    return Decimal(match["digits"]).scaleb(exponent)


def quoted(prose):
    """Each decimal or percentage in the prose, as written and as a value."""
    for match in _NUMBER.finditer(_REFERENCE.sub("", prose)):
        written = match[0].replace("\\%", "%")
        if ("." in written or "%" in written) and written not in CONVENTIONAL:
            yield written, _value(match)


def is_caption(output):
    return output.get("data", {}).get("text/markdown", "").startswith("**Figure.**")


def prose_of(cell):
    """A cell's text or captions, and the titles and lines that it adds to the slides."""
    slides = cell.metadata.get("slides", [])
    lines = [line for slide in slides for line in [slide.get("title"), *slide.get("show", [])]]
    captions = [o.data["text/plain"] for o in cell.get("outputs", []) if is_caption(o)]
    own = [cell.source] if cell.cell_type == "markdown" else captions
    return "\n".join(own + [line for line in lines if isinstance(line, str)])


def evidence_in(cell):
    """The numbers that a code cell holds as literals, or prints."""
    if cell.cell_type != "code":
        return
    for node in ast.walk(ast.parse(cell.source)):
        if isinstance(node, ast.Constant) and type(node.value) in (int, float):
            yield Decimal(repr(node.value))
    for output in cell.outputs:
        if not is_caption(output):
            text = output.get("text") or output.get("data", {}).get("text/plain", "")
            yield from map(_value, _NUMBER.finditer(text))


def sections_of(cells):
    sections = [[]]
    for cell in cells:
        if cell.cell_type == "markdown" and cell.source.startswith("## "):
            sections.append([])
        sections[-1].append(cell)
    return sections


def unsupported(cells):
    """The quoted numbers that no code supports, up to the end of their own section."""
    opening, *sections = sections_of(cells)
    known = [number for cell in opening for number in evidence_in(cell)]
    missing = []
    for section in [*sections, opening]:  # The opening may announce any result.
        known += [number for cell in section for number in evidence_in(cell)]
        for written, value in quoted("\n".join(map(prose_of, section))):
            half_a_unit = Decimal(5).scaleb(value.as_tuple().exponent - 1)
            if not any(abs(number - value) <= half_a_unit for number in known):
                missing.append(f"{written} under {section[0].source.splitlines()[0]!r}")
    return missing
