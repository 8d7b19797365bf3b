"""The students' half of courselib, and the files with which they install it."""

import base64
import csv
import hashlib
import io
import json
import re
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from courselib.files import zipped
from courselib.working_copies import JUPYTER_CONFIG, files_in

_PACKAGES = ("inference", "datasets", "figures", "checks", "notebook", "runner")
_COMMANDS = ("__init__", "__main__", "check", "lab")
_NEEDS = (
    *("ipython", "ipywidgets", "libcst", "matplotlib", "numpy"),
    *("pandas", "pillow", "psutil", "scipy", "sympy"),
)
_NEEDED_FOR_LAB = ("ipywidgets", "jupyterlab", "nbgrader")  # the last for its Validate button
# Colab has these, and breaks if they are replaced. The students' half works on them.
_OLDEST = {"ipython": "7.34", "ipywidgets": "7.7.1", "psutil": "5.9.5"}
_STAFF_PANELS = ("assignment-list", "course-list", "create-assignment", "formgrader", "menu")
_STAFF_SERVERS = ("assignment_list", "course_list", "formgrader")

_PYPROJECT = """\
[build-system]
requires = ["hatchling>=1.25,<2"]
build-backend = "hatchling.build"

[project]
name = "courselib"
version = "{version}"
requires-python = ">=3.11"
dependencies = {needs}

[project.optional-dependencies]
lab = {lab}

[project.scripts]
course = "courselib.cli:main"

# With `editables`, Python 3.11 on Windows finds this folder even if its path has an accent in it.
[tool.hatch.build.targets.wheel]
dev-mode-exact = true
"""
_ENVIRONMENT = """\
name: likelihood
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
{needs}
  - pip
  - pip:
      - -e .
"""


def library() -> dict[str, bytes]:
    package = Path(__file__).parents[2]
    paths = [
        *sorted(package.glob("*.py")),
        *(package / "cli" / f"{name}.py" for name in _COMMANDS),
        *(path for name in _PACKAGES for path in files_in(package / name).values()),
    ]
    return {f"courselib/{p.relative_to(package).as_posix()}": p.read_bytes() for p in paths}


def set_up_files() -> dict[str, bytes]:
    needs, lab = requirements(), _declared(_NEEDED_FOR_LAB)
    panels = {f"@jupyter/nbgrader:{name}": True for name in _STAFF_PANELS}
    servers = {f"nbgrader.server_extensions.{name}": False for name in _STAFF_SERVERS}
    config = JUPYTER_CONFIG.as_posix()
    texts = {
        "README.md": Path(__file__).with_name("student_readme.md").read_text(encoding="utf-8"),
        "LICENSE": _licence(),
        "pyproject.toml": _PYPROJECT.format(
            version=metadata.version("courselib"),
            needs=json.dumps([*needs, "editables>=0.3,<1"], indent=4),
            lab=json.dumps(lab, indent=4),
        ),
        "environment.yml": _ENVIRONMENT.format(
            needs="\n".join(f"  - {need}" for need in _declared(_NEEDS + _NEEDED_FOR_LAB))
        ),
        f"{config}/labconfig/page_config.json": json.dumps({"disabledExtensions": panels}),
        f"{config}/jupyter_server_config.json": json.dumps(
            {"ServerApp": {"jpserver_extensions": servers}}
        ),
    }
    return {name: text.encode() for name, text in texts.items()}


def requirements() -> list[str]:
    return [
        re.sub(r">=[\d.]+", f">={_OLDEST[_name(need)]}", need) if _name(need) in _OLDEST else need
        for need in _declared(_NEEDS)
    ]


def wheel(files: Mapping[str, bytes]) -> tuple[str, bytes]:
    """The name and contents of a wheel of the library and these further files of the package."""
    version = metadata.version("courselib")
    info = f"courselib-{version}.dist-info"
    fields = ["Metadata-Version: 2.1", "Name: courselib", f"Version: {version}"]
    fields += ["Requires-Python: >=3.11", *(f"Requires-Dist: {need}" for need in requirements())]
    texts = {
        "METADATA": "\n".join(fields),
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
        "entry_points.txt": "[console_scripts]\ncourse = courselib.cli:main",
        "LICENSE": _licence(),
    }
    contents = {**library(), **files}
    contents |= {f"{info}/{name}": f"{text}\n".encode() for name, text in texts.items()}
    record = io.StringIO()
    rows = [(name, f"sha256={_hash(data)}", len(data)) for name, data in contents.items()]
    csv.writer(record).writerows([*rows, (f"{info}/RECORD", "", "")])
    contents[f"{info}/RECORD"] = record.getvalue().encode()
    return f"courselib-{version}-py3-none-any.whl", zipped(contents)


def _declared(names: tuple[str, ...]) -> list[str]:
    """With the bounds that the instructor's own installation has."""
    needs = metadata.requires("courselib") or ()
    return [need for need in needs if _name(need) in names and ";" not in need]


def _name(need: str) -> str:
    return re.split("[<>=]", need)[0]


def _licence() -> str:
    return metadata.distribution("courselib").read_text("licenses/LICENSE") or ""


def _hash(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
