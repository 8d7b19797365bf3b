"""nbval must be able to fail: a fault in the library, or a stale number, turns a lecture red."""

import os
import shutil
import subprocess
import sys

from courselib.course import Course

ROOT = Course.packaged().root


def nbval(folder, lecture):
    shutil.copy(ROOT / "conftest.py", folder)
    return subprocess.run(
        [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "-x", lecture],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder), "PYTEST_ADDOPTS": ""},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def replace_once(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert text.count(old) == 1, f"{path.name} has changed: choose another line to break"
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_a_wrong_constant_in_the_library_turns_a_lecture_red(tmp_path):
    shutil.copytree(ROOT / "courselib", tmp_path / "courselib")
    lecture = shutil.copy(ROOT / "lectures" / "02_maximum_likelihood.ipynb", tmp_path)
    models = tmp_path / "courselib" / "inference" / "models" / "elementary.py"
    replace_once(models, "Estimate(mu=mu, sigma2=", "Estimate(mu=mu, sigma2=1.001 * ")
    result = nbval(tmp_path, lecture)
    assert result.returncode == 1
    # It stops at the first failure, so the cells before the normal model's have passed.
    assert "AssertionError" in result.stdout and "cl.mle(cl.normal, maize)" in result.stdout


def test_a_stored_number_that_the_code_no_longer_gives_turns_a_lecture_red(tmp_path):
    lecture = tmp_path / "00_start_here.ipynb"
    shutil.copy(ROOT / "lectures" / lecture.name, lecture)
    replace_once(lecture, "chance of heads is 0.6", "chance of heads is 0.7")
    result = nbval(tmp_path, lecture)
    assert result.returncode == 1
    assert "Cell outputs differ" in result.stdout
