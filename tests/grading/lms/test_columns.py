import pytest

from courselib.course import CourseError
from courselib.grading.lms.columns import GradeColumn, find_column, read_maximum
from courselib.grading.roster.class_list import ClassList


def book_of(tmp_path, text):
    (tmp_path / "lms.csv").write_text(text, encoding="utf-8")
    return ClassList.read(tmp_path / "lms.csv")


def choose(tmp_path, titles, wanted=None):
    """A title that ends in * has grades in its column."""
    header = ",".join(f"{title.rstrip('*')} ({70 + i})" for i, title in enumerate(titles))
    cells = ",".join("9" if title.endswith("*") else "" for title in titles)
    book = book_of(tmp_path, f"Student,ID,Section,{header}\nStudent 01,4101,A,{cells}\n")
    return find_column(book, "ps1_mle", ["ps2_map"], wanted).title


@pytest.mark.parametrize(
    "titles",
    [
        ["ps1_mle*", "ps1_mle resubmission", "Homework 1"],
        ["PS1: MLE (notebook)", "ps2_map", "PS1 survey"],
        ["Problem Set 1*", "Problem Set 10", "Problem Set 11", "Quiz 1"],
        ["PS 01 - Likelihood", "PS 1 quiz"],
        ["Homework 1", "Homework 2", "Midterm*"],
    ],
)
def test_the_column_is_found_where_its_title_leaves_no_doubt(tmp_path, titles):
    assert choose(tmp_path, titles[::-1]) == titles[0].rstrip("*")


@pytest.mark.parametrize(
    "titles",
    [
        ["PS1 part A", "PS1 part B"],
        ["ps1_mle", "ps1_mle"],
        ["Homework 1*", "Notebook"],
        ["Essay*"],
        ["HW1*"],
        ["MLE notebook", "MLE quiz", "MAP notebook"],
        ["Maximum likelihood"],
        ["Quiz 1"],
        ["Problem Set 2"],
        ["ps2_map"],
    ],
)
def test_a_doubtful_column_is_never_guessed(tmp_path, titles):
    with pytest.raises(CourseError, match=f"choose with --column among '{titles[0].rstrip('*')}"):
        choose(tmp_path, titles)


@pytest.mark.parametrize("wanted", ["ps1 PART b", "PS1 part B (71)", "part b"])
def test_the_column_can_be_named(tmp_path, wanted):
    assert choose(tmp_path, ["PS1 part A", "PS1 part B*"], wanted) == "PS1 part B"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Username,PS1 [Total Pts: 100 Score]\ns1,\n", r"lacks its \|id"),
        ("Username,PS1 [Total Pts: 100 Letter] |12\ns1,\n", "shows Letter, not points"),
        ("Username,PS1 [Total Pts: up to 100 Score] |12\ns1,\n", "no column for grades"),
        ("Identifier,Full name,Grade,Scale\nParticipant 1,Student 01,,Pass\n", "uses a scale"),
    ],
)
def test_a_column_that_cannot_take_points_is_refused(tmp_path, text, message):
    with pytest.raises(CourseError, match=message):
        find_column(book_of(tmp_path, text), "ps1_mle", [], None)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("20", 20),
        ("12,5", 12.5),
        ("100.00", 100),
        ("1,000.00", 1000),
        ("1.000,00", 1000),
        ("", None),
    ],
)
def test_the_maximum_is_read_in_either_convention(tmp_path, text, value):
    assert read_maximum(GradeColumn(1, "PS1", text), book_of(tmp_path, "id\ns1\n")) == value


def test_canvas_maximum_is_found_after_sorting_and_moving_columns(tmp_path):
    book = book_of(tmp_path, "PS1 (7),ID,Student,Section\n,4101,Student 01,A\n50,,Points Possible,")
    assert read_maximum(find_column(book, "ps1_mle", [], None), book) == 50


@pytest.mark.parametrize(("text", "message"), [("1.000", "two ways"), ("0.00", "its points")])
def test_a_doubtful_maximum_is_refused(tmp_path, text, message):
    with pytest.raises(CourseError, match=message):
        read_maximum(GradeColumn(1, "PS1", text), book_of(tmp_path, "id\ns1\n"))
