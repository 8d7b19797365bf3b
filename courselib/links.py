"""Links to the lectures and their sections, in the form that JupyterLab follows."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from courselib.course import CourseError

_NUMBERED_HEADING = re.compile(r"^#{1,2} +((\d+(?:\.\d+)?)\.? +.+?)\s*$", re.MULTILINE)


def _citation(word: str, number: str) -> str:
    """As in "section 2.3" or "sections 2.3, 2.5 and 3.1". Only a plural takes a list."""
    number = rf"{number}(?!\.?\d)"
    return rf"\b(?:{word}s\s+{number}(?:(?:,|,?\s+(?:and|or|to))\s+{number})*|{word}\s+{number})"


_SECTIONS, _LECTURES = _citation("[Ss]ection", r"\d+\.\d+"), _citation("[Ll]ecture", r"\d+")
_CITATION_OR_VERBATIM = re.compile(
    r"^ *```.*?^ *```|^#+ [^\n]*|\$\$.*?\$\$|\$[^$]+\$|\[[^\]]*\]\([^)]*\)|<summary>.*?</summary>"
    rf"|`(?P<code>[^`]+)`|(?P<citation>{_SECTIONS}|{_LECTURES})",
    re.MULTILINE | re.DOTALL,
)
# What `Contents.link` made earlier. It is undone first, so that it follows a renamed heading.
_OUR_LINK = re.compile(
    r"\[((?:[Ss]ections?\s+|[Ll]ectures?\s+)?\d+(?:\.\d+)?)\]"
    r"\((?:[./]*lectures/)?\d+_\w+\.ipynb(?:#[^)]*)?\)"
)


@dataclass(frozen=True)
class Anchor:
    """A lecture, or a numbered section of one."""

    notebook: str
    heading: str
    is_section: bool

    @property
    def address(self) -> str:
        """From the lectures' folder. JupyterLab names a heading by its text, with hyphens."""
        anchor = re.sub("[*`]", "", self.heading).replace(" ", "-")
        return quote(self.notebook) + (f"#{quote(anchor, safe=':,')}" if self.is_section else "")


@dataclass(frozen=True)
class Contents:
    """What can be cited. `places` are by number: "2" is a lecture, and "2.3" a section of it."""

    places: dict[str, Anchor]
    assignments: frozenset[str]

    @classmethod
    def of(cls, lectures: Path) -> "Contents":
        places = {}
        for path in sorted(lectures.glob("[!.]*.ipynb")):
            try:
                cells = json.loads(path.read_bytes())["cells"]
                texts = ["".join(c["source"]) for c in cells if c["cell_type"] == "markdown"]
            except (ValueError, KeyError, TypeError):  # One in mid-edit must not stop the others.
                continue
            for heading, number in _NUMBERED_HEADING.findall("\n".join(texts)):
                places[number] = Anchor(path.name, heading, is_section="." in number)
        released = (lectures.parent / "assignments").glob("*/*.ipynb")
        return cls(places, frozenset(p.stem for p in released if p.stem == p.parent.name))

    def link(self, markdown: str, folder: str) -> str:
        """Make a link of each section, lecture and assignment that the text cites.

        `folder` leads from the text's notebook to the lectures: "" from a lecture, and
        "../../lectures/" from an assignment.
        """

        def to_place(match: re.Match[str]) -> str:
            number = match["number"]
            if number in self.places:
                return f"[{match[0]}]({folder}{self.places[number].address})"
            if "." in number and number.partition(".")[0] in self.places:
                raise CourseError(f"It cites section {number}, which no lecture has.")
            return match[0]  # A lecture that is yet to be written, or that was left out.

        def replace(match: re.Match[str]) -> str:
            if (name := match["code"]) in self.assignments:
                return f"[`{name}`]({folder}../assignments/{name}/{name}.ipynb)"
            if match["citation"]:
                return re.sub(r"(?:^\w+\s+)?(?P<number>\d+(?:\.\d+)?)", to_place, match[0])
            return match[0]

        return _CITATION_OR_VERBATIM.sub(replace, _OUR_LINK.sub(r"\1", markdown))
