"""`course handout`: the students' copy. It lists what goes in, not what stays out."""

import json
import re
import zipfile
from collections.abc import Sequence
from importlib import metadata
from importlib.resources import files
from pathlib import Path

from courselib.course import Course, CourseError
from courselib.publishing.scaffold import visible_files
from courselib.working_copies import ORIGINALS

_PACKAGES = ("inference", "datasets", "figures", "checks", "notebook", "runner")
_MODULES = (
    "__init__",
    "course",
    "files",
    "working_copies",
    "cli/__init__",
    "cli/__main__",
    "cli/check",
    "cli/lab",
)
_NEEDS = {"ipython", "ipywidgets", "jupyterlab", "matplotlib", "nbgrader", "numpy", "pillow"}
_NEEDS |= {"pandas", "psutil", "scipy", "sympy"}
_STAFF_ONLY = re.compile(rb"BEGIN (SOLUTION|HIDDEN TESTS|MARK SCHEME)")

_PYPROJECT = """\
[build-system]
requires = ["hatchling>=1.25,<2"]
build-backend = "hatchling.build"

[project]
name = "courselib"
version = "{version}"
requires-python = ">=3.11"
dependencies = {requirements}

[project.scripts]
course = "courselib.cli:main"
"""
_ENVIRONMENT = """\
name: likelihood
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
{requirements}
  - pip
  - pip:
      - -e .
"""


def write_handout(course: Course, assignments: Sequence[str], out: Path) -> None:
    contents = _library() | _set_up()
    for path in visible_files(course.root, "lectures"):
        contents[path] = (course.root / path).read_bytes()
    for name in assignments:
        contents[ORIGINALS / name / f"{name}.ipynb"] = course.release(name).read_bytes()
    staff = {(course.root / path).read_bytes() for path in visible_files(course.root, "solutions")}
    for path, data in contents.items():
        if _STAFF_ONLY.search(data) or (data and data in staff):
            raise CourseError(f"{path} holds a solution or a hidden test, so no handout was made.")
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in sorted(contents.items()):
            archive.writestr(path.as_posix(), data)


def _library() -> dict[Path, bytes]:
    package = Path(__file__).parent.parent
    paths = [*visible_files(package, *_PACKAGES), *(Path(f"{name}.py") for name in _MODULES)]
    return {"courselib" / path: (package / path).read_bytes() for path in paths}


def _set_up() -> dict[Path, bytes]:
    installed = metadata.distribution("courselib")
    needs = [need for need in installed.requires or () if re.split("[<>=]", need)[0] in _NEEDS]
    texts = {
        "README.md": (files(__package__) / "student_readme.md").read_text(encoding="utf-8"),
        "LICENSE": installed.read_text("licenses/LICENSE") or "",
        "pyproject.toml": _PYPROJECT.format(
            version=installed.version, requirements=json.dumps(needs, indent=4)
        ),
        "environment.yml": _ENVIRONMENT.format(requirements="\n".join(f"  - {n}" for n in needs)),
    }
    return {Path(name): text.encode() for name, text in texts.items()}
