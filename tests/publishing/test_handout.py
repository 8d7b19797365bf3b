import json
import re
import shutil
import zipfile

import pytest

from courselib.cli import main
from courselib.grading.assignment import Assignment
from courselib.grading.specimens import model_answers, specimens
from courselib.notebook.cells import Role
from courselib.publishing.scaffold import init
from courselib.working_copies import ORIGINALS, lay_out_assignments


@pytest.fixture
def course(tmp_path, monkeypatch):
    course = init(tmp_path / "course")
    monkeypatch.chdir(course.root)
    return course


def handout(*options):
    assert main(["handout", "out.zip", *options]) == 0
    return zipfile.ZipFile("out.zip")


def readable(name, data):
    if not name.endswith(".ipynb"):
        return data.decode("utf-8")
    return "\n".join("".join(cell["source"]) for cell in json.loads(data)["cells"])


def test_it_holds_no_solution_hidden_test_mistake_code_seed_or_staff_code(course):
    (course.lectures / ".ipynb_checkpoints").mkdir()
    shutil.copy(course.source("ps1_mle"), course.lectures / ".ipynb_checkpoints")
    with handout() as archive:
        names = archive.namelist()
        text = "\n".join(readable(name, archive.read(name)) for name in names)
    assert not [n for n in names if re.search(r"solutions|grading|publishing|\.git|\.pyc|\.db", n)]
    for name in course.assignment_names():
        assignment = Assignment.load(course, name)
        assert f"{ORIGINALS.as_posix()}/{name}/{name}.ipynb" in names
        secrets = re.findall(r"seed = (\d+)", course.source(name).read_text("utf-8"))
        secrets += [specimen.source.rpartition("\ndef ")[2] for specimen in specimens(assignment)]
        secrets += model_answers(assignment).values()
        for cell in assignment.with_role(Role.TEST):
            secrets += [line for line in cell.source.split("\n") if "@check." in line]
        assert len(secrets) > 30
        assert [secret for secret in secrets if secret in text] == []


def test_a_solution_left_among_the_lectures_stops_it(course, capsys):
    shutil.copy(course.specimens("ps1_mle"), course.lectures / "notes.py")
    assert main(["handout", "out.zip"]) == 1
    assert "notes.py holds a solution" in capsys.readouterr().err
    assert not (course.root / "out.zip").exists()


def test_a_later_handout_adds_and_corrects_but_never_overwrites_answers(course, tmp_path):
    home = tmp_path / "student"

    def receive(*assignments):
        with handout("--assignments", *assignments) as archive:
            archive.extractall(home)
        return list(lay_out_assignments(home))

    assert len(receive("ps1_mle", "ps2_map")) == 2
    mine, untouched = sorted((home / "assignments").glob("*/*.ipynb"))
    mine.write_text("my answers", "utf-8")
    assert receive("ps1_mle", "ps2_map") == []
    for name in ("ps1_mle", "ps2_map"):
        course.release(name).write_bytes(course.release(name).read_bytes() + b"\n")
    assert len(receive("ps1_mle", "ps2_map", "ps3_wald")) == 3
    assert mine.read_text("utf-8") == "my answers"
    (corrected,) = mine.parent.glob("*corrected*")
    assert corrected.read_bytes() == course.release("ps1_mle").read_bytes()
    assert untouched.read_bytes() == course.release("ps2_map").read_bytes()
