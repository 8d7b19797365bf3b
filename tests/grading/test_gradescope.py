"""The autograder, run by its own script in a copy of Gradescope's folders."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import chdir
from pathlib import Path

import pytest

from courselib.checks.verdict import Aspect, Verdict
from courselib.cli import main
from courselib.grading.assignment import Assignment
from courselib.grading.gradescope import carried, results
from courselib.grading.result import Problem, Result
from courselib.grading.source.seed import PUBLISHED_SEED, course_seed
from courselib.runner import sandbox
from tests.grading import nbgrader_course as plain
from tests.grading.checked import NAME, Notebook, make_course
from tests.runner import without_landlock

on_linux = pytest.mark.skipif(
    sys.platform != "linux" or bool(sandbox.unavailable()), reason="needs Linux's confinement"
)
as_root = pytest.mark.skipif(not without_landlock.can_change_user(), reason="needs root")
UNBIASED = "def variance(x):\n    return np.var(x, ddof=1)"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """As a clone has it, with the published seed."""
    course = make_course(tmp_path_factory.mktemp("course"))
    source = course.source(NAME)
    source.write_text(source.read_text("utf-8").replace("314159", str(PUBLISHED_SEED)), "utf-8")
    with chdir(course.root):
        assert main(["gradescope", NAME, "-o", "autograder.zip"]) == 0
    return course


@pytest.fixture(scope="module")
def work(course):
    assignment = Assignment.load(course, NAME)
    return lambda **answers: {f"{NAME}.ipynb": bytes(Notebook(assignment, **answers))}


class Autograder:
    """What Gradescope and setup.sh make of the zip, with this Python for the one it installs."""

    def __init__(self, root, zip_file, landlock=True):
        self.root, self.results = root, root / "results/results.json"
        root.chmod(0o755)
        shutil.unpack_archive(zip_file, root / "source")
        shutil.copytree(root / "source/courselib", root / "environment/library/courselib")
        python = root / "environment/venv/bin/python"
        if landlock:
            python.parent.mkdir(parents=True)
            python.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
            python.chmod(0o755)
        else:
            without_landlock.write_python(python, root / "environment/standard")
        (root / "submission_metadata.json").write_text("{}")
        (root / "results").mkdir()

    def start(self, files):
        self.results.unlink(missing_ok=True)
        shutil.rmtree(self.root / "submission", ignore_errors=True)
        (self.root / "submission").mkdir()
        for name, data in files.items():
            (self.root / "submission" / name).write_bytes(data)
        environment = os.environ | {"AUTOGRADER": str(self.root)}
        script = ["bash", "source/run_autograder"]
        return subprocess.Popen(script, cwd=self.root, env=environment, stderr=-1, text=True)

    def run(self, files):
        self.printed = self.start(files).communicate()[1]
        return json.loads(self.results.read_bytes())


@pytest.fixture(scope="module")
def autograder(course, tmp_path_factory):
    return Autograder(tmp_path_factory.mktemp("autograder"), course.root / "autograder.zip")


@pytest.fixture(scope="module")
def container(course):
    with tempfile.TemporaryDirectory() as root:  # pytest's own folders are closed to other users
        yield Autograder(Path(root), course.root / "autograder.zip", landlock=False)


def entries(report, visibility):
    return {each["name"]: each for each in report["tests"] if each["visibility"] == visibility}


def has_no_score(report):
    return all("score" not in each for each in (report, *report["tests"]))


def test_the_zip_has_executable_scripts_at_its_top_and_no_other_solutions(course):
    with zipfile.ZipFile(course.root / "autograder.zip") as archive:
        assert int(archive.read("seconds")) < 600
        for script in ("setup.sh", "run_autograder"):
            assert archive.getinfo(script).external_attr >> 16 & 0o111
            assert archive.read(script).startswith(b"#!/usr/bin/env bash\n")
        assert {Path(n).stem for n in archive.namelist() if n.endswith(".ipynb")} == {NAME}


def test_the_zip_carries_the_assignment_with_the_courses_own_seed(course, tmp_path):
    shutil.unpack_archive(course.root / "autograder.zip", tmp_path)
    assignment, _ = carried.load(tmp_path / "course")
    assert assignment.cells == Assignment.load(course, NAME).cells
    tests = "".join(cell.source for cell in assignment.cells)
    assert str(course_seed(course)) in tests
    assert str(PUBLISHED_SEED) not in tests


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["-o", f"assignments/{NAME}/autograder.zip"], "reach students"),
        (["-o", "autograder.txt"], "must end in .zip"),
        (["-o", "other.zip", "--package", "no such package"], "not installed here"),
    ],
)
def test_a_slip_in_the_command_writes_nothing(course, capsys, options, complaint):
    with chdir(course.root):
        assert main(["gradescope", NAME, *options]) == 1
    assert complaint in capsys.readouterr().err
    assert not (course.root / options[1]).exists()


@on_linux
def test_scores_come_by_aspect_and_wait_for_publication(autograder, work):
    hard_coded = "def centre(x):\n    if not len(x):\n        raise ValueError\n"
    hard_coded += "    return np.mean(x) if x[0] < 100 else 0"
    report = autograder.run(work(variance=UNBIASED, centre=hard_coded))
    later, now = entries(report, "after_published"), entries(report, "visible")
    assert {name: (each["score"], each["max_score"]) for name, each in later.items()} == {
        "centre: ordinary data": (0, 6),
        "centre: no data": (2, 2),
        "centre: leaves its input alone": (2, 2),
        "variance: ordinary data": (0, 7),
        "variance: numerical stability": (0, 3),
        "simulate: ordinary functions": (10, 10),
    }
    assert report["score"] == 14
    assert "Likely cause: This divides by n - 1" in later["variance: ordinary data"]["output"]
    assert [each["status"] for each in now.values()] == ["passed", "failed", "passed", "passed"]
    assert not any("score" in each for each in now.values())
    assert "27182" not in json.dumps(now)  # data like the hidden cases of centre


@on_linux
@pytest.mark.parametrize(
    ("files", "cause"),
    [({"spread.pdf": b"%PDF"}, "no notebook was handed in"), ({"spread.ipynb": b""}, "empty")],
)
def test_work_that_cannot_be_graded_gets_no_score(autograder, files, cause):
    report = autograder.run(files)
    assert has_no_score(report)
    assert cause in report["output"]


@on_linux
def test_a_run_that_is_cut_short_leaves_no_score(autograder, work):
    with autograder.start(work(variance="import time\ntime.sleep(9)")) as running:
        while not autograder.results.exists() and running.poll() is None:
            time.sleep(0.01)
        running.terminate()
    report = json.loads(autograder.results.read_bytes())
    assert has_no_score(report)
    assert "stopped before it ended" in report["output"]


@on_linux
def test_an_nbgrader_course_is_graded_with_its_files_and_several_notebooks(tmp_path):
    hidden = "### BEGIN HIDDEN TESTS\nassert f(int(open('secret.txt').read())) == 14\n"
    hidden += "### END HIDDEN TESTS"
    cells = [
        plain.answer("f", "def f(x):", "return 2 * x"),
        plain.plain_test("t", f"assert f(int(open('data.txt').read())) == 4\n{hidden}", 3),
    ]
    files = {"data.txt": "2", "../_hidden/hw/secret.txt": "7"}
    course = plain.make_course(tmp_path / "course", {"a": cells, "b": cells}, files)
    with chdir(course.root):
        assert main(["gradescope", "hw", "-o", "hw.zip"]) == 0
    (tmp_path / "autograder").mkdir()
    autograder = Autograder(tmp_path / "autograder", course.root / "hw.zip")
    right = plain.notebook(cells).encode()
    report = autograder.run({"a.ipynb": right, "b.ipynb": right.replace(b"2 * x", b"x + 2")})
    assert [each["score"] for each in entries(report, "after_published").values()] == [3, 0]
    assert [each["status"] for each in entries(report, "visible").values()] == ["passed"] * 2


def test_a_deduction_has_a_line_of_its_own_so_that_the_lines_add_up():
    verdict = Verdict((Aspect("all", 10, True),), messages=("Look again.",), deduction=1)
    report = results.graded(Result((Problem("t", "f", 10, 9, verdict, ""),)), [])
    assert [(each["score"], each["output"]) for each in report["tests"]] == [
        (10, ""),
        (-1, "Look again."),
    ]
    assert report["score"] == 9


def test_work_that_needs_review_shows_its_other_points_to_staff_alone():
    problem = Problem("t", "f", 10, 9, Verdict(), "")
    report = results.graded(Result((problem,), review="it needs seaborn"), [])
    assert has_no_score(report)
    assert [(each["output"], each["visibility"]) for each in report["tests"]] == [
        ("f earns 9 of 10", "hidden")
    ]


@as_root
def test_without_landlock_a_separate_user_reaches_nothing_and_leaves_nothing(container, work):
    root, note = container.root, Path("/tmp", f"note-{secrets.token_hex()}")
    closed = [
        root / "source/course/assignment.json",
        root / "results/results.json",
        root / "submission_metadata.json",
        root / "environment/library/courselib/inference/model.py",
    ]
    answer = f"""import os
assert os.getuid() and os.getgid() and not os.getgroups()
assert not any(os.access(path, os.R_OK) for path in {list(map(str, closed))})
open({str(note)!r}, "x").close()  # which fails if an earlier run's is still there
open("mine", "w").close()
stays = np.var
"""
    # A statement that fails is left out, so all must be one for the function to depend on them.
    report = container.run(
        work(variance=f"exec({answer!r})\ndef variance(x):\n    return stays(x)")
    )
    assert report.get("score") == 30, (report, container.printed)
    assert not note.exists()


@as_root
def test_nothing_is_graded_if_the_separate_user_could_not_import_packages(container, work):
    modules = list((container.root / "environment/standard").rglob("sched.*"))
    for path in modules:
        path.chmod(0o600)
    report = container.run(work())
    for path in modules:
        path.chmod(0o644)
    assert has_no_score(report)
    assert "could not write a file and import a package" in container.printed
