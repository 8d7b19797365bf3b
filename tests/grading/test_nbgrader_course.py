"""The commands in a course folder that was made for nbgrader."""

import csv
import json
import shutil
import zipfile

import pytest

from courselib.cli import main
from courselib.working_copies import ORIGINALS
from tests.grading.nbgrader_course import answer, make_course, node, plain_test, text, written
from tests.systems import UNCONFINED

HIDDEN = (
    "### BEGIN HIDDEN TESTS\nassert total() == int(open('sum.txt').read())\n### END HIDDEN TESTS"
)
NOTEBOOKS = {
    "1 sums": [
        node("code", "import helper\n1 / 0  # see what happens"),
        answer("q1", "def total():", "return sum(helper.read('data/x.txt'))"),
        plain_test("t1", HIDDEN, points=3),
        plain_test("free", "assert callable(total)"),
    ],
    "2 asks": [
        answer("q1", "def ask():", "while input() != 'y':\n        print('?')"),
        node("code", "ask()"),
        plain_test(
            "t1",
            "from unittest.mock import patch\n"
            "with patch('builtins.input', side_effect='ny'):\n    ask()",
        ),
    ],
    "3 essay": [text("Why?"), written("q1", "Because."), written("q2", "So.")],
}
FILES = {
    "helper.py": "def read(name):\n    return map(int, open(name))",
    "data/x.txt": "1\n2",
    "old.txt": "",
    "../_hidden/hw/sum.txt": "3",
    "../pictures/logo.png": "",
}


@pytest.fixture
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_course(tmp_path, NOTEBOOKS, FILES, "c.CourseDirectory.submitted_directory = 'in'")


def test_it_is_built_handed_out_graded_exported_and_reported(course, capsys):
    assert main(["build"]) == 0
    said = capsys.readouterr().out
    assert "3 essay.ipynb, data/x.txt, helper.py, old.txt" in said
    assert "blank notebook earns points in 1 sums/free" in said
    assert "1 sums.ipynb, cell 1, fails with the model answers: ZeroDivisionError" in said

    (course.source_folder("hw") / "old.txt").unlink()
    assert main(["handout", "out.zip"]) == 0
    with zipfile.ZipFile("out.zip") as archive:
        names = {n.removeprefix(f"{ORIGINALS.as_posix()}/hw/") for n in archive.namelist()}
    assert {"1 sums.ipynb", "3 essay.ipynb", "data/x.txt", "helper.py"} <= names
    assert not {"old.txt", "sum.txt"} & names

    for student in ("blank", "model"):
        shutil.copytree(course.release_folder("hw"), course.root / "in" / student / "hw")
    for name, cells in NOTEBOOKS.items():
        path = course.root / "in/model/hw" / f"{name}.ipynb"
        handed = json.loads(path.read_bytes())
        for mine, source in zip(handed["cells"], cells, strict=True):
            del mine["id"]  # as in a release by nbgrader itself
            if source["metadata"].get("nbgrader", {}).get("solution"):
                mine["source"] = source["source"]
        path.write_text(json.dumps(handed), "utf-8")
    assert main(["grade", "hw", *UNCONFINED]) == 0
    for command in ("export hw -o grades.csv", "report hw"):
        assert main(command.split()) == 0
    with (course.root / "grades.csv").open(encoding="utf-8-sig") as file:
        scores = {row["student"]: float(row["auto_score"]) for row in csv.DictReader(file)}
    assert scores == {"blank": 1, "model": 5}


def test_a_source_without_model_answers_builds_and_a_dropped_file_goes(
    tmp_path, monkeypatch, capsys
):
    cells = [answer("a", "def f():", "pass"), plain_test("t", "assert f() == 1")]
    course = make_course(tmp_path, {"one": cells}, {"old.txt": "1"})
    monkeypatch.chdir(tmp_path)
    assert main(["build"]) == 0
    assert "no model answer shows that these tests can be passed: t" in capsys.readouterr().out
    (course.source_folder("hw") / "old.txt").unlink()
    assert main(["build"]) == 0
    assert [path.name for path in course.release_folder("hw").iterdir()] == ["one.ipynb"]

    cells[0] = answer("a", "def f():", "return 2")
    make_course(tmp_path, {"one": cells})
    assert main(["build"]) == 1
    assert "earns 0 of 1 points in test cell t" in capsys.readouterr().err
