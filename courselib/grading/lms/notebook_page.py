"""A feedback page as a notebook, for Canvas, which serves it under the student's own file name."""

import html
import re
from functools import lru_cache

from bs4 import BeautifulSoup
from bs4.element import PageElement, Tag

from courselib.notebook.writing import cell_node, notebook_bytes

GREETING = "# Your feedback is below. There is nothing to run."
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_LAYOUTS = {
    "mfrac": "({}/{})",
    "msup": "{}^{}",
    "msub": "{}_{}",
    "munder": "{}_{}",
    "msubsup": "{}_{}^{}",
    "munderover": "{}_{}^{}",
    "mroot": "{}^(1/{})",
}
_ACCENTS = {"^": "\u0302", "¯": "\u0304", "―": "\u0304", "~": "\u0303"}


def as_notebook(page: str) -> bytes:
    """No code, and one output. The style sheet stays out: it would restyle all of Jupyter."""
    body = page.partition("<body>")[2].rpartition("</body>")[0] or page
    # Jupyter drops MathML's tags from a notebook that is not trusted, and k/n would read "kn".
    body = re.sub(r"(?s)<math\b.*?</math>", lambda match: _formula(match[0]), body)
    output = {"output_type": "display_data", "metadata": {}, "data": {"text/html": body}}
    cell = cell_node("feedback", "code", GREETING) | {"outputs": [output]}
    return notebook_bytes([cell], {"kernelspec": _KERNEL})


@lru_cache(maxsize=4096)
def _formula(mathml: str) -> str:
    try:
        text = html.escape(_in_one_line(BeautifulSoup(mathml, "html.parser")))
    except RecursionError:
        text = "(a formula)"
    return f"<br><i>{text}</i><br>" if 'display="block"' in mathml[:40] else f"<i>{text}</i>"


def _in_one_line(node: PageElement) -> str:
    if not isinstance(node, Tag):
        return str(node)
    parts = [_in_one_line(child) for child in node.children]
    if node.name in _LAYOUTS and len(parts) == _LAYOUTS[node.name].count("{}"):
        return _LAYOUTS[node.name].format(*map(_grouped, parts))
    if node.name == "mover" and len(parts) == 2:
        return parts[0] + _ACCENTS.get(parts[1], f"^{_grouped(parts[1])}")
    if node.name == "msqrt":
        return f"√({''.join(parts)})"
    text = {"mtable": "; ", "mtr": " "}.get(node.name, "").join(parts)
    spaced = node.name == "mspace" or (node.name in ("mo", "mi") and len(text) > 1)
    return f" {text} " if spaced or (node.name == "mo" and text in "=<>≤≥≈") else text


def _grouped(text: str) -> str:
    text = text.strip()
    return text if len(text) < 2 or text.isdigit() else f"({text})"
