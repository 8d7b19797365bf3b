"""The lectures and the library's reference as a static web site that needs no network."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import nbformat

from courselib.course import Course, CourseError
from courselib.publishing.lectures import lectures_of, read_lecture, without_controls

_TEMPLATE = Path(__file__).with_name("site_template")
_NEEDS = ("sphinx", "myst_nb", "sphinx_book_theme", "jupyter_server_mathjax")
_STAFF_ONLY = re.compile(r"(BEGIN|END) (SOLUTION|HIDDEN TESTS|MARK SCHEME)")
# Marks a folder as a site of ours, and lists what the last build put there.
_STAMP = ".course-site"


def build_site(course: Course, destination: Path) -> list[str]:
    """Build the site, and return Sphinx's warnings. A failure leaves the old site as it was."""
    if not all(map(find_spec, _NEEDS)):
        raise CourseError(
            "The site needs courselib's `site` extra: in the folder that you installed from, "
            'run `pip install ".[site]"`.'
        )
    if destination.exists() and any(destination.iterdir()) and not (destination / _STAMP).exists():
        raise CourseError(
            f"{destination} holds files that `course site` did not make: "
            "move them, or name another folder with -o."
        )
    with tempfile.TemporaryDirectory() as scratch:
        source, pages = Path(scratch).resolve() / "source", Path(scratch).resolve() / "pages"
        _gather(course, source)
        warnings = _run_sphinx(source, pages)
        _publish(pages, destination)
    return warnings


def _gather(course: Course, source: Path) -> None:
    """Sphinx sees only this copy, so a lecture's link to ../solutions/ publishes nothing."""
    lectures = lectures_of(course)
    shutil.copytree(_TEMPLATE, source)
    shutil.copy(Course.packaged().root / "docs" / "library.md", source)
    # An instructor's pictures come too. Sphinx publishes only those that a lecture uses.
    shutil.copytree(
        course.lectures, source / "lectures", ignore=shutil.ignore_patterns(".*", "*.ipynb")
    )
    for path in lectures:
        nbformat.write(_for_the_web(path), source / "lectures" / path.name)
    shutil.copytree(
        str(files("jupyter_server_mathjax") / "static"),
        source / "_static" / "mathjax",
        ignore=shutil.ignore_patterns("mathmaps", "localization", "SVG"),
    )


def _for_the_web(path: Path) -> nbformat.NotebookNode:
    notebook = read_lecture(path)
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if "nbgrader" in cell.metadata or _STAFF_ONLY.search(cell.source):
            raise CourseError(
                f"{path} holds an assignment's cells, which must not be published: "
                f"move it out of {path.parent.name}/."
            )
        if cell.cell_type != "code":
            continue
        outputs = cell.outputs = without_controls(cell.outputs)
        for output in outputs:
            if "image/png" in output.get("data", {}):
                output.data.pop("text/html", None)
        # myst-nb takes alt text from the cell, not from the output.
        alts = [o.get("metadata", {}).get("image/png", {}).get("alt") for o in outputs]
        if any(alts):
            cell.metadata["mystnb"] = {"image": {"alt": " ".join(filter(None, alts))}}
    return notebook


def _run_sphinx(source: Path, pages: Path) -> list[str]:
    options = ["--quiet", "--no-color", "--doctree-dir", str(source.with_name("doctrees"))]
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-m", "sphinx", *options, str(source), str(pages)],
        capture_output=True,
        encoding="utf-8",
        cwd=source,
        check=False,
    )
    messages = done.stderr.replace(f"{source}{os.sep}", "").strip().splitlines()
    if done.returncode:
        causes = [line.strip() for line in messages if re.search(r"\w+Error\b", line)]
        cause = causes[-1] if causes else f"exit status {done.returncode}"
        raise CourseError(f"The site is unchanged, because Sphinx failed ({cause}).")
    return messages


def _publish(pages: Path, destination: Path) -> None:
    """Replace the last build. What a host has added beside it, such as .git or CNAME, stays."""
    destination.mkdir(parents=True, exist_ok=True)
    (destination / _STAMP).touch()
    # Without this, GitHub Pages drops _static/ and _images/.
    (destination / ".nojekyll").touch()
    previous = (destination / _STAMP).read_text(encoding="utf-8").splitlines()
    for old in destination.iterdir():
        if old.name in previous:
            shutil.rmtree(old) if old.is_dir() else old.unlink()
    names = sorted(path.name for path in pages.iterdir())
    (destination / _STAMP).write_text("\n".join(names), encoding="utf-8")
    shutil.copytree(pages, destination, dirs_exist_ok=True)
