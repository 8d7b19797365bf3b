"""The lectures' numbered sections, which known mistakes cite."""

import json
import re

from courselib.course import Course

_NUMBERED_HEADING = re.compile(r"^ {0,3}#+ +(\d+(?:\.\d+)?)\.? +(.+?)\s*$", re.MULTILINE)


def section_titles(course: Course) -> dict[str, str]:
    """Titles by number: "2" for a lecture, "2.3" for a section of it."""
    titles: dict[str, str] = {}
    for path in sorted(course.lectures.glob("*.ipynb")):
        try:
            cells = json.loads(path.read_bytes())["cells"]
        except (ValueError, KeyError):  # a lecture in mid-edit must not hold up the feedback
            continue
        for cell in cells:
            if cell["cell_type"] == "markdown":
                titles.update(_NUMBERED_HEADING.findall("".join(cell["source"])))
    return titles
