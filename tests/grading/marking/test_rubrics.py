import pytest

from courselib.course import Course
from courselib.grading import pipeline
from courselib.grading.assignment import Assignment, Role
from courselib.grading.pages.feedback import page_path
from courselib.grading.rubric import MarkScheme, Rubric, RubricItem
from courselib.notebook.cells import Cell
from tests.grading.courses import NAME, SECRETS, mark
from tests.grading.marking.marked import RUBRIC, Marker, scorecard, set_rubric


def scheme(source, kind="markdown"):
    return MarkScheme.of(Cell("q", "q", Role.WRITTEN, kind, source, "", 4, {}))


def marks(course, *students):
    return [scorecard(course, student).manual_score for student in students]


@pytest.mark.parametrize(
    "rubric",
    [
        "**Rubric.** Be kind.\n\n- [1.5] Has a peak.\n- [-1] Has a slip.",
        "### Grading rubric (4)\nBe kind.\n* [+1,5 pts] Has a\n  peak.\n* [−1]: Has a slip.",
        "Rubric:\n1. [1.5] Has a peak.\n2. [ -1 ] Has a slip.\n\nBe kind.",
        "=== BEGIN MARK SCHEME ===\nBe kind.\n- [1.5] Has a peak.\n- [-1] Has a slip.\n"
        "=== END MARK SCHEME ===",
    ],
)
def test_a_rubric_is_read_as_people_type_it(rubric):
    items = (("Has a peak.", 1.5), ("Has a slip.", -1))
    assert scheme(f"See [1] below.\n- [1] A source.\n{rubric}") == MarkScheme(
        "See [1] below.\n- [1] A source.", "Be kind.", items
    )


def test_a_rubric_can_stand_in_the_comments_of_a_code_cell():
    found = scheme("plot(x)\n# Rubric:\n# - [2] Has axes.", "code")
    assert (found.model_answer, found.items) == ("plot(x)", (("Has axes.", 2),))


def test_a_free_text_rubric_is_for_markers_only_and_has_no_items():
    text = "- 2: the likelihood (1), with its condition (1).\n- (a) 1 for the mean"
    assert scheme(f"So.\n\n**Rubric.**\n\n{text}") == MarkScheme("So.", text, ())


@pytest.mark.parametrize(
    ("points", "applied", "total"),
    [((0, -1, -5), "0", 4), ((0, -1, -5), "1", 3), ((0, -1, -5), "12", 0), ((3, -1, 2), "01", 2)],
)
def test_the_first_item_with_points_says_which_way_a_rubric_counts(points, applied, total):
    rubric = Rubric.of([RubricItem(str(n), "", each) for n, each in enumerate(points)])
    assert rubric.total(list(applied), 4) == total


@pytest.mark.parametrize("name", Course.packaged().assignment_names())
def test_our_own_rubrics_fit_the_digit_keys_and_reach_zero(name):
    for cell in Assignment.load(Course.packaged(), name).with_role(Role.WRITTEN):
        points = [points for _, points in MarkScheme.of(cell).items]
        assert points[0] == 0 and len(points) <= 10 and sum(points) <= -cell.points


def test_everyone_follows_an_item_that_is_reweighted_or_deleted(course):
    ann = Marker(course, "A")
    ann.mark("s1", 2)
    ann.mark("s2", 2, 3, points=0.5)
    ann.mark("s4", 3)
    mark(course, "s4", "why", 1)  # in formgrader, which makes it an adjustment
    ann.save(ann.item_edit(2, {"text": "Names no likelihood.", "points": -0.5}))
    assert marks(course, "s1", "s2", "s4") == [3.5, 2, 1]
    ann.save(ann.item_edit(3, {"text": "No derivative.", "points": -1}))
    assert marks(course, "s1", "s2", "s4") == [3.5, 3, 2]
    ann.save(ann.item_edit(2, None))
    assert marks(course, "s1", "s2", "s4") == [4, 3.5, 2]


def test_a_new_item_of_the_other_sign_does_not_turn_marks_over(course):
    ann = Marker(course, "A")
    ann.mark("s1", 3)
    ann.save(ann.item_edit(2, {"text": "Elegant.", "points": 1}))
    assert marks(course, "s1") == [2]


def test_edits_in_the_source_and_on_the_page_both_stay(course, capsys):
    ann = Marker(course, "A")
    ann.mark("s1", 2)
    ann.mark("s2", 3)
    ann.save(ann.item_edit(2, {"text": "Reworded.", "points": -1}))
    ann.save(ann.item_edit(None, {"text": "Added.", "points": -3}))
    edited = RUBRIC.replace("[-1]", "[-0.5]").replace("- [0] Right.", "- [-4] Off topic.")
    set_rubric(course, edited.replace("- [-2] No derivative.", ""))
    pipeline.grade(course, NAME)
    assert "s1: mark for why 3 to 3.5: the rubric changed in the source" in capsys.readouterr().out
    assert [(item["text"], item["points"]) for item in Marker(course, "B").items] == [
        ("Off topic.", -4),
        ("Reworded.", -0.5),
        ("No derivative.", -2),  # it applies to s2
        ("Added.", -3),
    ]
    assert marks(course, "s1", "s2") == [3.5, 2]


def test_a_student_sees_the_items_that_apply_to_them_and_nothing_else(course):
    Marker(course, "Marker A").mark("s1", 3, points=0.5)
    scorecard(course, "s1")
    page = page_path(course, "s1", NAME).read_text("utf-8")
    assert 'No derivative.</td><td class="num">−2' in page
    assert 'Adjustment</td><td class="num">+0.5' in page and "2.5 / 4" in page
    assert not [text for text in (*SECRETS, "No likelihood", "Right.", "Marker A") if text in page]
