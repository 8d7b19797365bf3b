"""The zip that an instructor uploads to Gradescope."""

import io
import re
import stat
import sys
import zipfile
from collections.abc import Collection, Mapping
from importlib import metadata
from pathlib import Path

from courselib.course import Course, CourseError
from courselib.files import write_output
from courselib.grading.assignment import Assignment
from courselib.grading.build.student_notebook import student_notebooks
from courselib.grading.engine.judge import Judge
from courselib.grading.gradescope import carried
from courselib.grading.settings import Settings
from courselib.grading.source.seed import draw_seed
from courselib.notebook.bindings import imported_paths, staff_bindings
from courselib.runner.setup import module_sources
from courselib.working_copies import files_in

_SCRIPTS = ("setup.sh", "run_autograder")
_NOT_FOR_GRADING = {"courselib", "jupyterlab", "nbgrader"}
_SPARE_SECONDS = 30  # of Gradescope's time limit, for its own work


def write(
    course: Course, name: str, path: Path, minutes: int, packages: Collection[str] = ()
) -> Assignment:
    """`minutes` is Gradescope's time limit, and `packages` are those that students may add."""
    for public in (course.assignments, course.lectures, course.solutions):
        if path.resolve().is_relative_to(public.resolve()):
            raise CourseError(
                f"The autograder holds the solutions, and files in {course.relative(public)}/ "
                "reach students: write it elsewhere."
            )
    course.source_folder(name)
    limits = Settings.load(course).limits
    draw_seed(course)
    assignment = Assignment.load(course, name)
    requirements = _requirements(assignment, packages)
    with Judge(assignment, limits, confined=False) as judge:  # only the model answers run
        released = student_notebooks(assignment, judge.scorer.checks, judge.scorer.specimens)
    course_files = carried.files_of(assignment, limits, released)
    texts = {
        # As text, since git on Windows gives them line ends that bash cannot read.
        **{script: Path(__file__).with_name(script).read_text("utf-8") for script in _SCRIPTS},
        "requirements.txt": "".join(f"{line}\n" for line in requirements),
        "python-version": f"{sys.version_info.major}.{sys.version_info.minor}\n",
        "seconds": f"{minutes * 60 - _SPARE_SECONDS}\n",
    }
    contents = {file: text.encode() for file, text in texts.items()}
    contents |= {f"course/{file}": data for file, data in course_files.items()}
    write_output(course, path, _as_zip(contents | _library()))
    return assignment


def _library() -> dict[str, bytes]:
    """All of it but the course that ships with it."""
    files = files_in(Path(__file__).parents[2]).items()
    return {
        f"courselib/{n}": path.read_bytes() for n, path in files if not n.startswith("_course/")
    }


def _requirements(assignment: Assignment, packages: Collection[str]) -> list[str]:
    """In the versions that are installed here, so that work scores there as it would here."""
    declared = [need for need in metadata.requires("courselib") or () if ";" not in need]
    names = {re.split("[<>=]", need)[0] for need in declared} - _NOT_FOR_GRADING
    texts = [cell.source for cell in assignment.cells if cell.runs] + [assignment.specimens]
    texts += module_sources(assignment.files | assignment.hidden_files)
    imported = imported_paths(binding for text in texts for binding in staff_bindings(text))
    providers = metadata.packages_distributions()
    for top in {path.partition(".")[0] for path in imported} - {"courselib"}:
        names.update(providers.get(top, ()))
    return sorted({_pinned(name) for name in (*names, *packages)})


def _pinned(name: str) -> str:
    try:
        version = metadata.version(name).partition("+")[0]  # what follows names a local build
    except (metadata.PackageNotFoundError, ValueError):
        raise CourseError(
            f"The package {name!r} is not installed here, and the autograder takes your versions: "
            "install it first."
        ) from None
    return f"{name.lower()}=={version}"


def _as_zip(contents: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in sorted(contents.items()):
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, whose permissions follow
            entry.external_attr = (stat.S_IFREG | (0o755 if name in _SCRIPTS else 0o644)) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
