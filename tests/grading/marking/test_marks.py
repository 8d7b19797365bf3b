"""What the server does with the page's requests."""

import json

import pytest
from nbgrader.api import Gradebook

from courselib.cli import main
from courselib.course import CourseError
from courselib.grading import pipeline
from courselib.grading.marking.likeness import like_order
from courselib.grading.marking.offline import FORMAT
from courselib.grading.pages.feedback import page_path
from tests.grading.courses import NAME, edit_source, hand_in, mark, notebook
from tests.grading.marking.marked import ANSWERS, Marker, scorecard
from tests.systems import needs_links


def queue(course):
    return Marker(course, "A").state["questions"][0]["answers"]


def test_a_mark_is_nbgraders_own_and_the_log_names_its_marker(course, capsys):
    Marker(course, "Marker A").mark("s1", 2, comment="Say more.")
    with Gradebook(f"sqlite:///{course.gradebook}") as book:
        assert book.find_submission(NAME, "s1").score == 5
        assert not book.find_submission(NAME, "s1").needs_manual_grade
        assert book.find_comment("why", NAME, NAME, "s1").comment == "Say more."
    capsys.readouterr()
    main(["grade", NAME, "--log", "--student", "s1"])
    log = " ".join(capsys.readouterr().out.split())
    assert "mark for why – 3 No likelihood $L(p)$. Marker A" in log


@pytest.mark.parametrize("first", ["on the page", "in formgrader"])
def test_a_marker_cannot_overwrite_a_mark_that_they_have_not_seen(course, first):
    late = Marker(course, "B")
    if first == "on the page":
        Marker(course, "A").mark("s1", 2)
    else:
        mark(course, "s1", "why", 3)
    receipt = late.mark("s1", 3)
    assert receipt["fate"] == "conflict"
    assert "gave 3" in receipt["reason"] and "B gave 2 (No derivative.)" in receipt["reason"]
    assert scorecard(course, "s1").manual_score == 3


def test_nor_an_item_but_a_reweighting_is_no_conflict_with_a_mark(course):
    ann, bob = Marker(course, "A"), Marker(course, "B")
    ann.save(ann.item_edit(2, {"text": "No likelihood.", "points": -0.5}))
    assert bob.save(bob.item_edit(2, {"text": "Mine.", "points": -1}))["fate"] == "conflict"
    assert bob.mark("s1", 2)["fate"] == "saved"
    assert scorecard(course, "s1").manual_score == 3.5


@pytest.mark.parametrize(
    "entry", [{"points": 45}, {"points": -1}, {"extra": -1}, {"items": ["gone"]}]
)
def test_an_impossible_mark_is_refused(course, entry):
    assert Marker(course, "A").mark("s1", **entry)["fate"] == "refused"
    assert scorecard(course, "s1").status == "needs_marking"


@pytest.mark.parametrize("points", [float("nan"), "4", True, 10**400])
def test_what_is_no_number_is_refused(course, points):
    with pytest.raises(CourseError, match="not as the marking page wrote"):
        Marker(course, "A").mark("s1", points=points)


def test_a_mark_on_an_answer_that_has_been_replaced_is_refused_and_an_old_one_can_be_kept(course):
    ann = Marker(course, "A")
    ann.mark("s1", 2)
    hand_in(course, "s1", notebook(why="Something else."))
    pipeline.grade(course, NAME)
    assert ann.mark("s1", 3)["fate"] == "refused"
    assert scorecard(course, "s1").status == "needs_marking"
    Marker(course, "A").mark("s1", 2)
    assert scorecard(course, "s1").score == 8


def test_an_override_needs_a_reason_which_the_student_reads(course):
    ann = Marker(course, "A")
    assert ann.mark("s5", question="test_spread", points=2)["fate"] == "refused"
    ann.mark("s5", question="test_spread", points=2, comment="Only the minimum is missing.")
    assert scorecard(course, "s5").score == 4
    assert "Only the minimum is missing." in page_path(course, "s5", NAME).read_text("utf-8")


def test_an_excused_student_has_no_score_no_page_and_nothing_to_mark_until_it_is_lifted(course):
    ann = Marker(course, "A")
    ann.mark("s1", 1)
    ann.ask("excuse", student="s1", reason="Ill.", marker="A")
    assert (scorecard(course, "s1").status, scorecard(course, "s1").score) == ("excused", None)
    assert not page_path(course, "s1", NAME).exists()
    assert "s1" not in [answer["student"] for answer in queue(course)]
    ann.ask("excuse", student="s1", reason="", marker="A")
    assert scorecard(course, "s1").score == 6


@pytest.mark.parametrize(("answer", "score"), [(ANSWERS["s1"], 8), ("Something else.", None)])
def test_a_group_is_marked_once_also_when_another_member_sends_it_again(course, answer, score):
    (course.submitted / "s1" / NAME / "timestamp.txt").write_text("2027-02-01 12:00:00 UTC")
    (course.root / "roster.csv").write_text("id,name\ns1,Student 01\ns9,Student 09\n")
    course.settings.write_text(f'[assignments.{NAME}.groups]\nAlpha = ["s1", "s9"]\n')
    Marker(course, "A").mark("s1", 2, comment="For both.")
    assert scorecard(course, "s9").score == scorecard(course, "s1").score == 5

    again = hand_in(course, "s9", notebook(why=answer))
    (again / "timestamp.txt").write_text("2027-02-02 12:00:00 UTC")
    pipeline.grade(course, NAME)
    assert [each["student"] for each in queue(course) if each["name"] == "Alpha"] == ["s9"]
    for member in ("s1", "s9"):
        assert scorecard(course, member).score == score
        assert scorecard(course, member).marks["why"].items[0].points == -1
        assert "For both." in page_path(course, member, NAME).read_text("utf-8")


def test_like_answers_are_neighbours():
    texts = ["a mean of squares", "", "slope is zero here", "the mean of squares", "slope is zero"]
    order = like_order(texts)
    assert sorted(order) == [0, 1, 2, 3, 4]
    assert abs(order.index(0) - order.index(3)) == abs(order.index(2) - order.index(4)) == 1


def test_the_same_words_are_identical_unless_a_file_stands_beside_them(course):
    def batches():
        return {answer["student"]: answer["batch"] for answer in queue(course)}

    assert batches()["s2"] == batches()["s3"] != batches()["s1"]
    assert list(batches())[-1] == "s5" and "s6" not in batches()
    (course.submitted / "s2" / NAME / "scan.png").write_bytes(b"")
    assert batches()["s2"] != batches()["s3"]


@needs_links
def test_only_a_file_that_was_handed_in_is_served(course):
    ann = Marker(course, "A")
    (course.submitted / "s6" / NAME / "link").symlink_to(course.source(NAME))
    assert ann.ask("file", student="s6", name="scan.pdf") == "JVBERi0xLjc="
    for student, name in [("s6", "link"), ("../solutions", "ps0.ipynb"), ("s6", "../../s1")]:
        with pytest.raises(CourseError, match="not among the files"):
            ann.ask("file", student=student, name=name)


def test_the_notebook_shows_what_the_student_saw_in_a_cell_that_the_grader_skips(course):
    table = {"cell_type": "code", "source": "show()", "outputs": [], "execution_count": None}

    def add(cells):
        metadata = {"nbgrader": cells["title"]["metadata"]["nbgrader"] | {"grade_id": "table"}}
        table.update(id="table", metadata=metadata | {"tags": ["skip-execution"]})
        cells["table"] = table

    edit_source(course, add)
    sent = json.loads(notebook())
    sent["cells"].append(table | {"outputs": [{"output_type": "stream", "text": ["<b>0.027"]}]})
    hand_in(course, "s1", json.dumps(sent).encode())
    pipeline.grade(course, NAME)
    cells = Marker(course, "A").ask("notebooks", student="s1")["cells"]
    assert "&lt;b&gt;0.027" in cells[-1]["html"]


def test_a_split_is_even_and_keeps_identical_answers_together(course):
    assert main(["mark", NAME, "--split", "A, B, C"]) == 0
    marks = Marker(course, "A").state["marks"]["why"]
    shares = {each["student"]: marks[each["submission"]]["share"] for each in queue(course)}
    assert shares["s2"] == shares["s3"] and shares["s5"] == ""
    assert {shares["s1"], shares["s2"], shares["s4"]} == {"A", "B", "C"}


def test_a_merge_lists_its_conflicts_and_can_be_repeated(course, capsys):
    away = Marker(course, "Away")
    added = away.item_edit(None, {"text": "Too short.", "points": -3})
    edits = [added, away.mark_edit("s1", 1), away.mark_edit("s2", items=["new"])]
    file = course.root / "marks.json"
    file.write_text(json.dumps({"format": FORMAT, "assignment": NAME, "edits": edits}))
    Marker(course, "A").mark("s1", 3)
    for _ in range(2):
        assert main(["mark", NAME, "--merge", str(file)]) == 1
        out = capsys.readouterr().out
        assert "merged 2 of 3" in out
        assert "conflict: s1, why: A gave 2 (No derivative.), and Away gave 4 (Right.)." in out
    assert [scorecard(course, id).manual_score for id in ("s1", "s2")] == [2, 1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["ps9"], "no assignment 'ps9'"),
        ([NAME, "--merge", "nbgrader_config.py"], "is not a file that"),
        ([NAME, "--merge", "absent.json"], "absent.json"),
        ([NAME, "--split", "A", "--question", "q9"], "there are: why"),
        ([NAME, "--offline", "A", "-o", "nbgrader_config.py"], "stays as it is"),
    ],
)
def test_bad_input_gets_one_sentence(course, capsys, arguments, words):
    assert main(["mark", *arguments]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert words in line
