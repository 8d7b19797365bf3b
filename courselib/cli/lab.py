"""Open JupyterLab on the course. Other options are passed on to JupyterLab."""

import argparse
import os
import sys
import sysconfig
from pathlib import Path

from courselib.course import CourseError
from courselib.working_copies import lay_out_assignments

PASSES_ON_OPTIONS = True


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "For example: course lab --no-browser --port 8899"


def run(args: argparse.Namespace) -> None:
    start = Path.cwd()
    root = next((path for path in (start, *start.parents) if (path / "lectures").is_dir()), None)
    if root is None:
        raise CourseError(f"{start} is not a course folder (it has no lectures/): change to one.")
    for notice in lay_out_assignments(root):
        print(notice)
    os.chdir(root)  # nbgrader reads nbgrader_config.py from here
    # So that `course` works in JupyterLab's terminal even if the environment was never activated.
    os.environ["PATH"] = os.pathsep.join(
        [sysconfig.get_path("scripts"), os.environ.get("PATH", "")]
    )
    from jupyterlab.labapp import main

    first = min((root / "lectures").glob("*.ipynb"), default=None)
    opening = [f"--LabApp.default_url=/lab/tree/lectures/{first.name}"] if first else []
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # as in a container, with no other user
    sys.argv = ["jupyter-lab", *opening, *["--allow-root"] * is_root, *args.passed_on]
    main()
