"""The lectures and the library's reference as a static web site that needs no network."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import nbformat

from courselib.course import Course, CourseError
from courselib.files import write_atomically
from courselib.publishing.colab import colab_page
from courselib.publishing.extra import mathjax_folder, require_site_extra
from courselib.publishing.frames import draw_frames
from courselib.publishing.handout.lecture_files import lecture_files
from courselib.publishing.handout.material import refuse_solutions
from courselib.publishing.lectures import published_lectures, read_to_publish
from courselib.publishing.site_pages import assignments_page, lecture_page

_TEMPLATE = Path(__file__).with_name("site_template")
# Marks a folder as a site of ours, and lists what the last build put there.
_STAMP = ".course-site"


def build_site(
    course: Course, destination: Path, frames: int, colab: Mapping[str, bytes] | None = None
) -> list[str]:
    """Build the site, with at most `frames` pictures a widget, and return Sphinx's warnings.

    `colab` holds the files for Colab, by their paths in the site. A failure leaves the old site
    as it was.
    """
    require_site_extra()
    if destination.exists() and any(destination.iterdir()) and not (destination / _STAMP).exists():
        raise CourseError(
            f"{destination} holds files that `course site` did not make: "
            "move them, or name another folder with -o."
        )
    with tempfile.TemporaryDirectory() as scratch:
        source, pages = Path(scratch).resolve() / "source", Path(scratch).resolve() / "pages"
        _gather(course, source, frames)
        if colab:
            (source / "colab.md").write_text(colab_page(colab), encoding="utf-8")
            index = (source / "index.md").read_text(encoding="utf-8")
            index = index.replace("\nassignments\n", "\nassignments\ncolab\n")
            (source / "index.md").write_text(index, encoding="utf-8")
        warnings = _run_sphinx(source, pages)
        for name, data in (colab or {}).items():
            write_atomically(pages / name, data)
        _publish(pages, destination)
    return warnings


def _gather(course: Course, source: Path, frames: int) -> None:
    """Sphinx sees only this copy, so a lecture's link to ../solutions/ publishes nothing."""
    lectures = {path.name: read_to_publish(path) for path in published_lectures(course)}
    refuse_solutions(course, lecture_files(course).values())
    shutil.copytree(_TEMPLATE, source)
    shutil.copy(Course.packaged().root / "docs" / "library.md", source)
    # An instructor's pictures come too. Sphinx publishes only those that a lecture uses.
    shutil.copytree(
        course.lectures, source / "lectures", ignore=shutil.ignore_patterns(".*", "*.ipynb")
    )
    (source / "assignments.md").write_text(
        assignments_page(course, lectures.values()), encoding="utf-8"
    )
    drawn = draw_frames(lectures.values(), frames)
    for name, notebook in lectures.items():
        nbformat.write(lecture_page(notebook, drawn, source), source / "lectures" / name)
    mathjax = source / "_static" / "mathjax"
    shutil.copytree(mathjax_folder() / "output" / "chtml", mathjax / "output" / "chtml")
    shutil.copy(mathjax_folder() / "tex-chtml-full.js", mathjax)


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
