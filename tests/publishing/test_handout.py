import ast
import hashlib
import json
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from nbgitpuller import GitPuller

from courselib.cli import main
from courselib.course import Course
from courselib.files import write_atomically
from courselib.grading.assignment import Assignment
from courselib.grading.source.seed import PUBLISHED_SEED
from courselib.grading.specimens import model_answers, specimens
from courselib.notebook.cells import Role
from courselib.notebook.writing import cell_node, notebook_bytes
from courselib.publishing.handout.package import library, requirements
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


@pytest.mark.parametrize("command", ["handout out.zip --assignments ps1_mle", "site"])
def test_the_answers_of_a_later_assignment_stop_it_and_the_site(course, capsys, command):
    answers = model_answers(Assignment.load(course, "ps2_map")).values()
    (course.lectures / "tools.py").write_text("\n".join(answers), "utf-8")
    link = cell_node("link", "markdown", "See [the tools](tools.py).")
    (course.lectures / "99_more.ipynb").write_bytes(notebook_bytes([link], {}))
    assert main(command.split()) == 1
    assert "tools.py holds a solution" in capsys.readouterr().err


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


def test_a_working_copy_laid_out_by_format_1_is_known_for_untouched(tmp_path):
    copy, original = tmp_path / "assignments/ps1/ps1.ipynb", tmp_path / ORIGINALS / "ps1/ps1.ipynb"
    write_atomically(copy, b"first")
    write_atomically(copy.with_name(".original"), hashlib.sha256(b"first").hexdigest().encode())
    write_atomically(original, b"second")
    write_atomically(original.parent / "data/x.csv", b"1")
    assert list(lay_out_assignments(tmp_path)) == [f"Ready for you: {copy.relative_to(tmp_path)}"]
    assert copy.read_bytes() == b"second"
    assert (copy.parent / "data/x.csv").read_bytes() == b"1"


def test_of_the_lectures_folder_only_lectures_and_what_they_use_go_out(course, capsys):
    text = """![A plot](img/my%20plot.png) and [more](extra.ipynb); not the exam_answers.
import os, helper
read(Path("data") / "a.csv"), glob("runs/*.txt")"""
    used = ["img/my plot.png", "helper.py", "data/a.csv", "runs/1.txt", "b.csv"]
    strays = ["exam_answers.md", "Untitled.ipynb", "01_likelihood-Copy1.ipynb", "data/marks.csv"]
    strays += ["13_exam_solutions.ipynb", "a.csv", "img/plot.png"]
    for name in used + strays:
        write_atomically(course.lectures / name, b"{}")
    for name, source in ("20_mine.ipynb", text), ("extra.ipynb", "open('b.csv')"):
        write_atomically(
            course.lectures / name, notebook_bytes([cell_node("a", "raw", source)], {})
        )
    with handout("--assignments") as archive:
        names = {name.removeprefix("lectures/") for name in archive.namelist()}
    assert {*used, "20_mine.ipynb", "extra.ipynb", "01_likelihood.ipynb"} <= names
    assert not names & set(strays)
    assert "exam_answers.md" in capsys.readouterr().out


def test_it_replaces_an_earlier_handout_and_no_other_file(course, capsys):
    handout("--assignments").close()
    (course.root / ".grading-outputs.json").unlink()  # as with a handout of format 1
    (course.lectures / "01_likelihood.ipynb").unlink()
    with handout("--assignments") as archive:
        assert "lectures/01_likelihood.ipynb" not in archive.namelist()
    download = course.root / "download.zip"
    with zipfile.ZipFile(download, "w") as archive:
        archive.writestr("ann.ipynb", "her work")
    write_atomically(course.root / "mine/README.md", b"my own")
    for out in ("download.zip", "mine", ".", "lectures/out"):
        assert main(["handout", out, "--assignments"]) == 1
    assert zipfile.ZipFile(download).read("ann.ipynb") == b"her work"
    assert [path.read_bytes() for path in (course.root / "mine").iterdir()] == [b"my own"]


def test_a_clone_gets_a_seed_of_its_own_and_keeps_it(course):
    source = Course.packaged().source("ps1_mle")
    shutil.copy(source, course.source("ps1_mle"))

    def seeds():
        text = "\n".join(cell.source for cell in Assignment.load(course, "ps1_mle").cells)
        return set(map(int, re.findall(r"seed = (\d+)", text)))

    assert seeds() == {PUBLISHED_SEED}
    handout("--assignments").close()
    (own,) = seeds()
    assert own != PUBLISHED_SEED
    handout("--assignments").close()
    assert seeds() == {own}
    assert course.source("ps1_mle").read_bytes() == source.read_bytes()


def test_the_students_package_has_or_requires_all_that_it_imports():
    modules = {name: data for name, data in library().items() if name.endswith(".py")}
    ours = {
        name.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for name in modules
    }
    imported = set()
    for node in (node for data in modules.values() for node in ast.walk(ast.parse(data))):
        if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
            imported |= {getattr(node, "module", None) or alias.name for alias in node.names}
    assert {name for name in imported if name.startswith("courselib")} <= ours
    required = {re.split("[<>=]", need)[0] for need in requirements()}
    their_needs = {"cycler", "traitlets"}  # of matplotlib and IPython
    tops = {name.partition(".")[0] for name in imported} - sys.stdlib_module_names
    names = {{"PIL": "pillow"}.get(top, top.lower()) for top in tops}
    assert names - required - their_needs == {"courselib", "jupyterlab", "nbgrader"}  # for lab


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_nbgitpuller_brings_updates_and_leaves_answers_as_they_are(course, tmp_path):
    published, home = tmp_path / "published", tmp_path / "student"

    def publish(*assignments):
        assert main(["handout", str(published), "--assignments", *assignments]) == 0
        git = ["git", "-c", "user.name=staff", "-c", "user.email=staff@example.org"]
        for command in (["init", "-b", "main"], ["add", "-A"], ["commit", "-m", "Update"]):
            subprocess.run([*git, *command], cwd=published, check=True, capture_output=True)
        list(GitPuller(str(published), str(home), branch="main").pull())

    def edit(path, old, new):
        assert old in path.read_bytes()
        path.write_bytes(path.read_bytes().replace(old, new, 1))
        return path.read_bytes()

    publish("ps1_mle")
    mine, run, unopened = (
        "assignments/ps1_mle/ps1_mle.ipynb",
        *sorted(course.lectures.iterdir())[:2],
    )
    answers = edit(home / mine, b"raise NotImplementedError()", b"return 42")
    notes = edit(home / "lectures" / run.name, b'"source": [', b'"source": ["My note",')
    for path in (course.release("ps1_mle"), run, unopened):
        edit(path, b'"nbformat": 4', b'"nbformat":  4')
    publish("ps1_mle", "ps2_map")
    newest = edit(unopened, b'"nbformat":  4', b'"nbformat":   4')
    publish("ps2_map")

    assert (home / mine).read_bytes() == answers
    assert (home / "lectures" / run.name).read_bytes() == notes
    assert (home / "lectures" / unopened.name).read_bytes() == newest
    (corrected,) = home.glob("assignments/ps1_mle/*corrected*")
    assert corrected.read_bytes() == course.release("ps1_mle").read_bytes()
    assert (home / "assignments/ps2_map/ps2_map.ipynb").exists()
    assert (home / ORIGINALS / "ps1_mle/ps1_mle.ipynb").exists()  # for `course check`
    assert list(lay_out_assignments(home)) == []
