"""What a notebook needs on Colab, where it has no folder and no file of its own.

Anywhere else, as under the grader, these functions change nothing.
"""

import json
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from courselib.course import Course
from courselib.working_copies import files_in


def copy_files(folder: str) -> None:
    """Put the data files of "lectures" or "assignments/NAME" in the working folder."""
    if _on_colab():
        for name, path in files_in(Course.packaged().root / folder).items():
            if path.suffix != ".ipynb" and not Path(name).exists():
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, name)


def check_notebook(name: str) -> None:
    """Run `course check` on this notebook as it stands in the browser."""
    if not _on_colab():
        print("This cell is for Colab. Here, save the notebook and run `course check` on it.")
        return
    reply = import_module("google.colab._message").blocking_request("get_ipynb", timeout_sec=30)
    if not reply:
        print("Colab did not send the notebook. Keep its tab in front, and run this cell again.")
        return
    with TemporaryDirectory() as scratch:
        path = Path(scratch, f"{name}.ipynb")
        path.write_text(json.dumps(reply["ipynb"]), encoding="utf-8")
        checked = subprocess.run(
            [sys.executable, "-X", "utf8", "-m", "courselib.cli", "check", path.name],
            cwd=scratch,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            check=False,
        )
    print(checked.stdout, end="")


def _on_colab() -> bool:
    return "google.colab" in sys.modules
