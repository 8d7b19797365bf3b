"""A whole term, by the commands of the instructor's page, and then those of every other page."""

import csv
import json
import shutil
import zipfile

from courselib.cli import main
from courselib.course import Course
from courselib.grading.assignment import Assignment
from courselib.grading.intake.layouts import Lms
from courselib.grading.specimens import model_answers
from courselib.notebook.cells import Role
from tests.grading import lms_files
from tests.grading.courses import mark
from tests.manual import PAGES, commands
from tests.systems import UNCONFINED

NAME = "ps1_mle"
PEOPLE = RIGHT, SLIPS, DAMAGED, ABSENT = [lms_files.Person(number) for number in range(1, 5)]
# Right but for its missing check of the data, which is worth 3 points.
UNCHECKED = "def rayleigh_mle(x):\n    return np.sqrt(np.mean(x**2) / 2)"


def run(command):
    options = UNCONFINED if command[0] == "grade" else []
    assert main([*command, *options]) == 0, command


def solve(released, answers):
    notebook = json.loads(released)
    for cell in notebook["cells"]:
        cell["source"] = answers.get(cell["metadata"]["nbgrader"]["grade_id"], cell["source"])
    return json.dumps(notebook).encode()


def table(path, key):
    with open(path, encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
        return {row[key]: row for row in csv.DictReader(file)}


def test_a_whole_term(tmp_path, monkeypatch, capsys):
    script = commands("docs/instructors.md")
    init, build, handout, collect, _mark, upload, report, regrade, export = script
    run([init[0], str(tmp_path / "course")])
    course = Course(tmp_path / "course")
    monkeypatch.chdir(course.root)
    shutil.rmtree(course.assignments / NAME)
    run(build)
    run(handout)

    with zipfile.ZipFile("handout.zip") as archive:
        (released,) = (archive.read(n) for n in archive.namelist() if n.endswith(f"{NAME}.ipynb"))
    assignment = Assignment.load(course, NAME)
    written = assignment.with_role(Role.WRITTEN)
    answers = model_answers(assignment) | {cell.id: "My reasoning." for cell in written}
    files = {
        RIGHT: solve(released, answers),
        SLIPS: solve(released, answers | {"ps1_rayleigh_mle": UNCHECKED}),
        DAMAGED: released[:1000],
    }
    uploads = [lms_files.Upload(person, {"hw (1).ipynb": data}) for person, data in files.items()]
    lms_files.write_download(course.root / "download.zip", Lms.CANVAS, uploads)
    lms_files.write_gradebook(course.root / "gradebook.csv", Lms.CANVAS, PEOPLE, maximum=50)
    course.settings.write_text('roster = "gradebook.csv"', "utf-8")
    run(collect)

    ids = [person.id(Lms.CANVAS) for person in PEOPLE]
    for student in ids[:2]:
        for cell in written:
            mark(course, student, cell.id, cell.points - 1, "Nearly there.", name=NAME)
    run(upload)
    run(report)
    uploaded = {id: row["Problem set 1 (701)"] for id, row in table("upload.csv", "ID").items()}
    assert uploaded == {ids[0]: "49", ids[1]: "47.5"}

    source = course.source(NAME).read_text("utf-8")
    source = source.replace("points=7,", "points=9,", 1).replace("points=3,", "points=1,", 1)
    course.source(NAME).write_text(source, "utf-8")
    capsys.readouterr()
    run(regrade)
    changes = capsys.readouterr().out.partition("Scores changed:")[2].split("\n\n")[0]
    assert "82 to 84" in changes
    assert [id in changes for id in ids] == [False, True, False, False]
    run(export)
    grades = [table("grades.csv", "student")[id] for id in ids]
    assert [row["score"] and float(row["score"]) for row in grades] == [98, 97, "", ""]
    assert [row["status"] for row in grades] == ["graded", "graded", "needs_review", "missing"]
    assert "Nearly there." in (course.feedback / ids[1] / NAME / f"{NAME}.html").read_text("utf-8")

    # The commands left out are slow, or serve until stopped, and have tests of their own.
    shutil.copy("download.zip", "submissions.zip")
    pages = [page for page in PAGES if page.name != "nbgrader.md"]  # it is about another course
    others = {tuple(c) for page in pages for c in commands(page) if c not in script}
    left_out = ("lab", "site", "slides", "refresh", "demo", "init", "handout", "mark", "restore")
    others -= {("build",), ("build", "--check")}  # test_soundness.py builds all five
    for command in sorted(others):
        if command[0] == "check":
            course.release(NAME).write_bytes(files[RIGHT])
        if command[0] not in left_out:
            run(list(command))
