"""Open JupyterLab on the course. Other options are passed on to JupyterLab."""

import argparse
import json
import os
import shutil
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from courselib.course import Course, CourseError
from courselib.runner import validate_button
from courselib.working_copies import JUPYTER_CONFIG, lay_out_assignments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "For example: course lab --no-browser --port 8899"
    parser.set_defaults(passed_on=[])  # `main` puts the options that it does not know here


def run(args: argparse.Namespace) -> None:
    course = _instructors_course()
    root = course.root if course else _folder_with_lectures()
    if find_spec("jupyterlab") is None:
        raise CourseError(
            'JupyterLab is not installed: in this folder, run pip install -e ".[lab]"'
        )
    for notice in lay_out_assignments(root):
        print(notice)
    os.chdir(root)  # nbgrader reads nbgrader_config.py from here
    if (root / JUPYTER_CONFIG).is_dir():  # a handout's, which turns the staff's panels off
        os.environ["JUPYTER_CONFIG_PATH"] = str(root / JUPYTER_CONFIG)
    # So that `course` works in JupyterLab's terminal even if the environment was never activated.
    os.environ["PATH"] = os.pathsep.join(
        [sysconfig.get_path("scripts"), os.environ.get("PATH", "")]
    )
    from jupyterlab.labapp import main

    if find_spec("nbgrader"):
        validate_button.install(Course(root).solutions.resolve())
    options = []
    if first := min((root / "lectures").glob("*.ipynb"), default=None):
        options.append(f"--LabApp.default_url=/lab/tree/lectures/{first.name}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in a container, with no other user
        options.append("--allow-root")
    with TemporaryDirectory() as settings:
        if course:
            options += _marking_options(Path(settings))
        sys.argv = ["jupyter-lab", *options, *args.passed_on]
        main()


def _instructors_course() -> Course | None:
    """None in a student's copy, which has no grader."""
    try:
        return Course.here() if find_spec("courselib.grading") else None
    except CourseError:
        return None


def _folder_with_lectures() -> Path:
    start = Path.cwd()
    for folder in (start, *start.parents):
        if (folder / "lectures").is_dir():
            return folder
    raise CourseError(f"{start} is not a course folder (it has no lectures/): change to one.")


def _marking_options(settings: Path) -> list[str]:
    """Serve the marking page too, and add a menu for it to a copy of JupyterLab's settings."""
    from jupyterlab.commands import get_app_dir

    if (own := Path(get_app_dir(), "settings")).is_dir():
        shutil.copytree(own, settings, dirs_exist_ok=True)
    link = {"text": "Mark by Question", "url": "/marking", "newBrowserTab": True}
    menu = {"id": "marking", "label": "Marking", "rank": 8}
    menus = [menu | {"items": [{"command": "help:open", "args": link}]}]
    path = settings / "overrides.d" / "marking.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"@jupyterlab/mainmenu-extension:plugin": {"menus": menus}}))
    return [
        f"--LabApp.app_settings_dir={settings}",
        "--ServerApp.jpserver_extensions=courselib.grading.marking.server=True",
    ]
