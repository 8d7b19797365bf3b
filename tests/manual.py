"""The code that the manual shows."""

import re
import shlex

from courselib.course import Course

ROOT = Course.packaged().root
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, languages):
    text = (ROOT / page).read_text("utf-8")
    return re.findall(rf"^```(?:{languages})\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def commands(page):
    """The arguments of each `course` command in a page's shell blocks, in order."""
    lines = (line for block in blocks(page, "console|sh") for line in block.split("\n"))
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("course ")]
