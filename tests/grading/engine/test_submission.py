import pytest

from courselib.grading.assignment import Assignment
from courselib.grading.engine.submission import choose
from courselib.grading.result import Result, Ungradable, Written
from courselib.notebook.repair import SEE_OTHERS
from courselib.runner.limits import Limits
from tests.grading.courses import NAME, STARTERS, WRONG_SPREAD, make_course, notebook
from tests.systems import needs_links

WORK, DRAFT, BLANK = notebook(), notebook(spread=WRONG_SPREAD), notebook(**STARTERS)
LECTURE = b'{"cells": [{"cell_type": "code", "source": "print(1)"}]}'


@pytest.fixture
def pick(tmp_path):
    assignment = Assignment.load(make_course(tmp_path), NAME)

    def pick(files, **limits):
        for name, data in files.items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / name).write_bytes(data)
        return choose(tmp_path / "in", assignment, Limits(**limits))

    return pick


def test_clean_work_has_no_note(pick):
    assert pick({"ps0.ipynb": WORK, "timestamp.txt": b"2026", "ps0.pdf": b"%PDF"}).notes == ()


@pytest.mark.parametrize(
    "files",
    [
        {"ps0 (1).ipynb": WORK},
        {"PS0.IPYNB": WORK, "notes.txt": b"hello"},
        {"ps0.ipynb.json": WORK},
        {"homework": WORK},
        {"folder/mine.ipynb": WORK, "folder/.ipynb_checkpoints/mine-checkpoint.ipynb": DRAFT},
        {"ps0.ipynb": BLANK, "ps0-Copy1.ipynb": WORK, "lecture.ipynb": LECTURE},
        {"mine.ipynb": WORK, "mine-checkpoint.ipynb": DRAFT},
        {"homework.txt": WORK, "receipt.txt": b"Name: student 07"},
        {"a.ipynb": WORK, "b.ipynb": WORK + b"\n"},
    ],
)
def test_the_notebook_worked_on_is_found_under_any_name(pick, files):
    chosen = pick(files)
    assert chosen.notebooks[NAME].read_bytes() == WORK
    assert chosen.notes


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"ps0.pdf": b"%PDF", "ps0.html": b"<html>"}, "only ps0.html, ps0.pdf"),
        ({".DS_Store": b"", "submission_secret.txt": b"5f"}, "no notebook"),
        ({"receipt.txt": b"Name: student 07"}, "no notebook was handed in, only receipt.txt"),
        ({"ps0.ipynb": WORK, "ps0 (1).ipynb": DRAFT}, "each could be"),
        ({"ps0.ipynb": WORK[:500], "old.ipynb": DRAFT}, "unreadable"),
        ({"a.ipynb": LECTURE, "b.ipynb": LECTURE}, "none of"),
    ],
)
def test_no_guess_is_made(pick, files, cause):
    with pytest.raises(Ungradable, match=cause):
        pick(files)


@pytest.mark.parametrize("stem", ["{}", "ps0_{}", "{}-ps0"])
def test_a_file_named_after_its_student_is_clean_work(pick, tmp_path, stem):
    assert pick({f"{stem.format(tmp_path.name)}.ipynb": WORK}).notes == ()


def test_a_blank_answer_goes_to_the_marker_only_if_a_document_came_with_it(pick):
    blank = Result(written=(Written("why", 5, "YOUR ANSWER HERE", answered=False),))
    assert pick({"ps0.ipynb": WORK}).complete(blank) == blank
    result = pick({"scan.PDF": b"%PDF"}).complete(blank)
    assert result.written[0].answered
    assert "scan.PDF" in result.repairs[0]


def test_a_file_past_the_limit_is_refused_unread(pick):
    with pytest.raises(Ungradable, match="larger than 1 MB"):
        pick({"ps0.ipynb": WORK + b" " * 2**20}, notebook_mb=1)


@needs_links
def test_a_link_to_the_solutions_is_not_a_submission(pick, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/ps0.ipynb").symlink_to(tmp_path / "solutions/ps0/ps0.ipynb")
    with pytest.raises(Ungradable, match="no notebook"):
        pick({})


def test_a_blank_already_in_doubt_points_to_the_document_too(pick):
    doubted = Result(written=(Written("why", 5, SEE_OTHERS, answered=True, cell_is_blank=True),))
    (answer,) = pick({"ps0.ipynb": WORK, "scan.pdf": b"%PDF"}).complete(doubted).written
    assert answer.text == f"{SEE_OTHERS}\n\nSee scan.pdf."
