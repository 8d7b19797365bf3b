"""The part of the site that is for Colab: the students' package, and notebooks that install it."""

import html
import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from courselib.course import CourseError
from courselib.notebook.writing import cell_node, notebook_bytes
from courselib.publishing.handout.package import wheel
from courselib.working_copies import ORIGINALS

FOLDER = "colab"
# It goes into a shell command on each student's machine, so nothing but a plain address will do.
_ADDRESS = re.compile(r"https?://[\w.:-]+(?:/[\w.~%-]*)*", re.ASCII)
_LINK = re.compile(
    r"\[([^\]]*)\]\((?:[./]*lectures/|([./]*assignments/\w+/))?([\w%-]+)\.ipynb[^)]*\)"
)
_STEPS = """\
# On Colab

1. Download a notebook below.
2. In [Colab](https://colab.research.google.com), choose *File > Upload notebook*.
3. Run its first cell, which installs the course. Run it again whenever Colab starts afresh.

An assignment's last cell says whether your work is fit to hand in. Then choose
*File > Download > Download .ipynb*, and hand in that file.

"""


def colab_files(material: Mapping[str, bytes], url: str) -> dict[str, bytes]:
    """By their paths in the site at `url`. `material` is the lectures and releases of a handout."""
    if not _ADDRESS.fullmatch(url):
        raise CourseError(f"{url} is not the address of a site, such as https://example.org/stats.")
    url = url.rstrip("/")
    # Named as in a course folder: "lectures/..." and "assignments/NAME/...".
    named = {
        name.removeprefix(f"{ORIGINALS.parent.as_posix()}/"): d for name, d in material.items()
    }
    notebooks = [name for name in named if name.endswith(".ipynb")]
    packed = [name for name in named if name not in notebooks or name.startswith("assignments/")]
    package, data = wheel({f"{ORIGINALS.parent.as_posix()}/{n}": named[n] for n in packed})
    # Notebooks that students keep name this list, whose address outlasts the wheel's version.
    files = {package: data, "requirements.txt": f"{url}/{FOLDER}/{package}\n".encode()}
    for name in notebooks:
        folder = name.rpartition("/")[0]
        has_files = any(each.startswith(f"{folder}/") for each in named.keys() - set(notebooks))
        files[name] = _for_colab(json.loads(named[name]), name, url, has_files)
    return {f"{FOLDER}/{name}": data for name, data in files.items()}


def colab_page(files: Mapping[str, bytes]) -> str:
    """Markdown for a page at the top of the site."""
    links = (
        f'- <a href="{quote(name)}" download>{html.escape(name.removeprefix(f"{FOLDER}/"))}</a>\n'
        for name in files
        if name.endswith(".ipynb")
    )
    return _STEPS + "".join(links)


def _for_colab(notebook: dict[str, Any], name: str, url: str, has_files: bool) -> bytes:
    folder, _, file = name.rpartition("/")
    install = [
        "# Run this first, each time that Colab starts afresh.",
        f"%pip install -q -r {url}/{FOLDER}/requirements.txt",
    ]
    if has_files:
        install += ["from courselib.colab import copy_files", "", f"copy_files({folder!r})"]
    cells = [cell_node("colab-install", "code", "\n".join(install)), *notebook["cells"]]
    if name.startswith("assignments/"):
        check = (
            "# Run this last, to learn whether your work is fit to hand in.\n"
            "from courselib.colab import check_notebook\n\n"
            f"check_notebook({file.removesuffix('.ipynb')!r})"
        )
        cells.append(cell_node("colab-check", "code", check))
    for number, cell in enumerate(cells):
        cell["metadata"]["id"] = cell.setdefault("id", f"cell-{number}")  # where Colab keeps it
        if cell["metadata"].get("jupyter", {}).get("source_hidden"):
            cell["metadata"]["cellView"] = "form"  # Colab's way to fold
        if cell["cell_type"] == "markdown":
            cell["source"] = _LINK.sub(lambda link: _on_site(link, url), "".join(cell["source"]))
    return notebook_bytes(cells, notebook["metadata"])


def _on_site(link: re.Match[str], url: str) -> str:
    """Colab cannot follow a link to another notebook."""
    text, assignment, notebook = link.groups()
    page = f"{FOLDER}.html" if assignment else f"lectures/{notebook}.html"
    return f"[{text}]({url}/{page})"
