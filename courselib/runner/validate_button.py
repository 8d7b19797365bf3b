"""Makes JupyterLab's Validate button run `course check`, so that the two cannot disagree.

nbgrader's own validator judges a written answer by a checksum, refuses a notebook that the grader
would repair, and shows a cell's whole text above its message. No setting replaces it.
"""

import html
import subprocess
import sys
from pathlib import Path
from typing import Any


def install(solutions: Path) -> None:
    """Source notebooks, in `solutions`, keep nbgrader's validator, which runs the hidden tests."""
    from nbgrader.server_extensions.validate_assignment import handlers
    from nbgrader.validator import Validator

    class CourseCheck(Validator):
        def validate(self, filename: str) -> dict[str, Any]:
            path = Path(filename).resolve()
            return super().validate(filename) if path.is_relative_to(solutions) else check(path)

    handlers.Validator = CourseCheck


def check(notebook: Path) -> dict[str, Any]:
    """What the button's dialog shows. It takes `error` as HTML."""
    done = subprocess.run(
        [sys.executable, "-P", "-X", "utf8", "-m", "courselib.cli", "check", str(notebook)],
        cwd=notebook.parent,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    failure = {"source": f"course check {notebook.name}", "error": html.escape(done.stdout)}
    return {"failed": [failure]} if done.returncode else {}
