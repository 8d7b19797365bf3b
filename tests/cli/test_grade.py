"""`course grade` with the real engine."""

import json
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from courselib.cli import main
from courselib.course import Course
from courselib.grading.gradebook import scorecards
from courselib.grading.pages.feedback import page_path
from tests.grading.courses import NAME, SECRETS, WRONG_SPREAD, hand_in, make_course, mark, notebook
from tests.systems import UNCONFINED

COMMAND = [sys.executable, "-m", "courselib.cli", "grade", NAME, *UNCONFINED]
CLASS = 24


def start(course):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(COMMAND, cwd=course.root, **pipes)


def finish(process):
    out, err = process.communicate()
    assert process.returncode == 0, err
    return out, err


def everything(course):
    """All that a run leaves for people to see."""
    files = [*course.feedback.rglob("*.html"), *course.autograded.rglob("*.ipynb")]
    with closing(sqlite3.connect(course.gradebook)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        log = sorted(db.execute("SELECT student, what, new, cause FROM courselib_log"), key=repr)
    contents = {path.relative_to(course.root): path.read_bytes() for path in files}
    return scorecards(course, NAME), contents, log


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("graded"))
    nosy = "def spread(x):\n    print(x)\n    assert x[0] == 0, x\n    return 3"
    for number in range(CLASS):
        answers = [{}, {"spread": WRONG_SPREAD}, {"spread": nosy}][number % 3]
        hand_in(course, f"s{number:02}", notebook(why=f"Answer {number}.", **answers))
    hand_in(course, "t_pdf", b"%PDF-1.7", "ps0.pdf")
    hand_in(course, "t_renamed", notebook(why=""), "ps0 (1).ipynb")
    return course, *finish(start(course))


@pytest.fixture
def ungraded(graded, tmp_path):
    outputs = shutil.ignore_patterns("gradebook.db", ".grading-backups", "feedback", "autograded")
    return Course(shutil.copytree(graded[0].root, tmp_path / "course", ignore=outputs))


def test_a_class_is_graded_from_a_fresh_clone(graded):
    course, out, err = graded
    assert [s.auto_score for s in scorecards(course, NAME)] == [5, 2, 2] * 8 + [None, 5]
    assert "Needs review:\n  t_pdf: " in out
    assert "Repaired:\n  t_renamed: " in out
    assert "1 graded, 24 needs_marking, 1 needs_review" in out
    assert err == ""


def test_no_hidden_case_is_shown_even_if_the_student_prints_or_raises_it(graded):
    for data in everything(graded[0])[1].values():
        assert not [secret for secret in SECRETS if secret.encode() in data]


def test_a_second_run_loads_neither_nbgrader_nor_the_engine(graded):
    script = (
        f"import sys; from courselib.cli import main; main({COMMAND[3:]}); "
        "print({'nbgrader', 'nbformat', 'numpy', 'courselib.grading.engine.pool'}"
        " & set(sys.modules))"
    )
    out = subprocess.check_output([sys.executable, "-c", script], cwd=graded[0].root, text=True)
    assert "ran 0, 26 unchanged" in out
    assert out.endswith("set()\n")


def test_killed_at_random_moments_it_ends_as_an_unbroken_run_does(graded, ungraded):
    def pages():
        return len(list(ungraded.feedback.glob("*/*/*.html")))

    chance, partial = random.Random(0), []
    gradebook_begun = ungraded.gradebook.with_name("gradebook.db-journal").exists
    for moment in (
        lambda: gradebook_begun() or pages(),
        lambda: pages() >= 2,
        lambda: pages() >= partial[-1] + 4,
    ):
        with start(ungraded) as process:
            while process.poll() is None and not moment():
                time.sleep(0.001)
            time.sleep(chance.uniform(0, 0.01))
            process.kill()
        partial.append(pages())
    assert any(0 < count < CLASS for count in partial)
    finish(start(ungraded))
    assert everything(ungraded) == everything(graded[0])


def test_of_two_graders_at_once_one_waits(graded, ungraded):
    both = [finish(process) for process in [start(ungraded), start(ungraded)]]
    assert sorted("ran 0, 26 unchanged" in out for out, _ in both) == [False, True]
    assert everything(ungraded) == everything(graded[0])


def test_the_log_can_be_read_for_one_student(graded, monkeypatch, capsys):
    monkeypatch.chdir(graded[0].root)
    assert main(["grade", NAME, "--log", "--student", "s01"]) == 0
    [line] = capsys.readouterr().out.splitlines()[2:]
    assert " ".join(line.split()[2:]) == "s01 automatic score – 2 first graded"


@pytest.mark.parametrize(
    ("folder", "arguments", "words"),
    [
        ("course", ["ps9"], "There is no assignment 'ps9'"),
        ("course", [NAME], "There are no submissions"),
        ("course", [NAME, "--student", "nobody"], "no submission in submitted/nobody/"),
        ("course", [NAME, "absent.zip"], "absent.zip"),
        ("course", [NAME, "--log"], "has not been graded"),
        (".", [NAME], "is not a course folder"),
    ],
)
def test_bad_input_gets_one_sentence(tmp_path, monkeypatch, capsys, folder, arguments, words):
    course = make_course(tmp_path / "course")
    monkeypatch.chdir(tmp_path / folder)
    assert main(["grade", *arguments]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert words in line
    assert not course.gradebook.exists()


def test_a_blank_answer_with_a_scan_beside_it_waits_for_the_marker(tmp_path):
    course = make_course(tmp_path)
    folder = hand_in(course, "s1", notebook(why="YOUR ANSWER HERE"))
    (folder / "derivation.pdf").write_bytes(b"%PDF-1.7")
    out, _ = finish(start(course))
    assert "may be in derivation.pdf" in out
    assert [each.status for each in scorecards(course, NAME)] == ["needs_marking"]


def test_a_pasted_photo_is_in_the_feedback_and_a_new_one_is_marked_again(tmp_path):
    def grade_with(photo):
        document = json.loads(notebook(why="<script>1</script> ![](attachment:image.png)"))
        (answer,) = (cell for cell in document["cells"] if cell["id"] == "why")
        answer["attachments"] = {"image.png": {"image/png": photo}}
        hand_in(course, "s1", json.dumps(document).encode())
        finish(start(course))
        page = page_path(course, "s1", NAME).read_text("utf-8")
        assert f'<img src="data:image/png;base64,{photo}"' in page
        assert "<script" not in page
        assert not any(word in page for word in SECRETS)
        return scorecards(course, NAME)[0].status

    course = make_course(tmp_path)
    assert grade_with("AAAA") == "needs_marking"
    mark(course, "s1", "why", 3)
    assert grade_with("AAAA") == "graded"
    assert grade_with("BBBB") == "needs_marking"
