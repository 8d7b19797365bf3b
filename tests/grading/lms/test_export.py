"""`course grade ZIP`, then `course export`, with a stand-in for the engine."""

import csv
import os
import zipfile

import pytest

from courselib.cli import main
from courselib.course import CourseError
from courselib.files import write_output
from courselib.grading.gradebook.excusals import excuse
from courselib.grading.gradebook.results import open_graded
from courselib.grading.intake.layouts import Lms
from tests.grading.courses import NAME, STARTERS, WRONG_SPREAD, hand_in, make_course, mark, notebook
from tests.grading.downloads import FOUR, ONE, TWO, configure, upload
from tests.grading.lms_files import Person, write_download, write_gradebook
from tests.grading.standin import use_standin

TITLE = "Problem set 0"
FIVE = notebook(why=STARTERS["why"])  # of 9, with nothing to mark
TWO_POINTS = notebook(why=STARTERS["why"], spread=WRONG_SPREAD)
PEOPLE = [Person(number) for number in range(1, 7)]
WORK = [FIVE, TWO_POINTS, notebook(**STARTERS), notebook(), b"{"]  # and the sixth is missing


@pytest.fixture
def course(tmp_path, monkeypatch):
    use_standin(monkeypatch)
    monkeypatch.chdir(tmp_path)
    return make_course(tmp_path)


@pytest.fixture
def export(capsys):
    def run(*options, status=0):
        capsys.readouterr()
        assert main(["export", NAME, "-o", "out.csv", *options]) == status
        return "".join(capsys.readouterr())

    return run


def grade(course, lms, people=PEOPLE, work=WORK, **options):
    uploads = [upload(person, data) for person, data in zip(people, work, strict=False)]
    download = write_download(course.root / "download.zip", lms, uploads, **options)
    assert main(["grade", NAME, str(download)]) == 0


def gradebook(course, lms, people=PEOPLE, **options):
    return write_gradebook(course.root / "lms.csv", lms, people, TITLE, **options)


def rows(name="out.csv"):
    with open(name, encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
        return list(csv.reader(file))


def filled():
    """What the upload sets in each row of lms.csv: None where it has no such row."""
    header, *body = rows()
    column = next(i for i, cell in enumerate(header) if TITLE in cell or cell == "Grade")
    grades = {login(row): row[column] for row in body}
    assert len(grades) == len(body)
    return [grades.get(login(row)) for row in rows("lms.csv") if login(row)]


def login(row):
    return next((cell for cell in row if "student0" in cell), None)


def test_the_plain_export_has_every_status_and_leaves_the_unknown_empty(course, export):
    gradebook(course, Lms.PLAIN).rename("roster.csv")
    grade(course, Lms.PLAIN)
    export()
    header, *body = rows()
    assert (
        ",".join(header)
        == "student,auto_score,manual_score,late_penalty,score,max_score,status,note"
    )
    assert [row[:-1] for row in body] == [
        ["student01", "5", "0", "0", "5", "9", "graded"],
        ["student02", "2", "0", "0", "2", "9", "graded"],
        ["student03", "0", "0", "0", "0", "9", "graded"],
        ["student04", "5", "", "0", "", "9", "needs_marking"],
        ["student05", "", "", "", "", "9", "needs_review"],
        ["student06", "", "", "", "", "9", "missing"],
    ]
    assert "not a readable notebook" in body[4][-1]


def test_ids_stay_text(course, export):
    for student in ("=1+1", "007", "07, Student"):
        hand_in(course, student, FIVE)
    assert main(["grade", NAME]) == 0
    export()
    assert [(row[0], row[4]) for row in rows()[1:]] == [
        ("007", "5"),
        ("07, Student", "5"),
        ("'=1+1", "5"),
    ]


UPLOADS = {
    Lms.CANVAS: (
        "Student,ID,SIS User ID,SIS Login ID,Section,Problem set 0 (701)",
        "01, Student,4101,0000001,student01,Section 1,10",
    ),
    Lms.MOODLE: (
        "Identifier,Full name,Email address,Grade,Last modified (grade)",
        "Participant 10001,Student 01,student01@example.edu,10,-",
    ),
    Lms.BLACKBOARD: (
        "Last Name,First Name,Username,Student ID,Problem set 0 [Total Pts: 18 Score] |1344231",
        "01,Student,student01,0000001,10",
    ),
    Lms.BRIGHTSPACE: (
        "OrgDefinedId,Username,Last Name,First Name,"
        "Problem set 0 Points Grade <Numeric MaxPoints:18 Weight:10>,End-of-Line Indicator",
        "#0000001,#student01,01,Student,10,#",
    ),
}


@pytest.mark.parametrize("lms", FOUR)
def test_an_upload_says_only_who_this_assignment_and_the_final_scores(course, export, lms):
    grade(course, lms)
    before = gradebook(course, lms, maximum=18).read_bytes()
    said = export("--into", "lms.csv")
    assert filled() == ["10", "4", "0", None, None, None]
    assert tuple(map(",".join, rows()[:2])) == UPLOADS[lms]
    assert (course.root / "lms.csv").read_bytes() == before
    for why, number in [("needs marking", "04"), ("needs review", "05"), ("missing", "06")]:
        assert any(f"Left out, {why}:" in line and number in line for line in said.split("\n"))
    assert len(zipfile.ZipFile(course.feedback / f"{NAME}.zip").namelist()) == 3


def test_a_mark_and_a_due_date_given_after_grading_reach_the_file_and_the_pack(course, export):
    grade(course, Lms.BLACKBOARD)
    mark(course, "student04", "why", 3, "Nearly.")
    configure(
        course, 'timezone = "UTC"\nlate.percent_per_day = 10\nassignments.ps0.due = 2027-02-04'
    )
    gradebook(course, Lms.BLACKBOARD)
    export("--into", "lms.csv")
    assert filled() == ["45.56", "12.22", "0", "78.89", None, None]
    assert b"Nearly." in zipfile.ZipFile(course.feedback / f"{NAME}.zip").read("student04.html")


@pytest.mark.parametrize("lms", [Lms.CANVAS, Lms.MOODLE, Lms.BLACKBOARD])
def test_namesakes_each_get_their_own_score(course, export, lms):
    twins = [ONE, Person(2, last="01")]
    grade(course, lms, twins)
    gradebook(course, lms, twins[::-1], maximum=9)
    export("--into", "lms.csv")
    assert filled() == ["2", "5"]


@pytest.mark.parametrize("submitting", [2, 3])
def test_brightspace_namesakes_are_never_guessed_and_one_line_settles_it(
    course, export, submitting
):
    people = [TWO, ONE, Person(3, last="01")]
    grade(course, Lms.BRIGHTSPACE, people[:submitting])
    gradebook(course, Lms.BRIGHTSPACE, people, maximum=9)
    assert "202001 (Student 01) could be student01 or student03" in export("--into", "lms.csv")
    assert filled() == ["5", None, None]
    configure(course, '[students]\n"202001" = "student01"')
    export("--into", "lms.csv")
    assert filled() == ["5", "2", "0" if submitting == 3 else None]


def test_a_brightspace_file_id_that_is_someone_elses_org_id_misleads_nobody(course, export):
    grade(course, Lms.BRIGHTSPACE, [ONE])
    path = gradebook(course, Lms.BRIGHTSPACE, [ONE, TWO], maximum=9)
    path.write_bytes(path.read_bytes().replace(b"0000002", b"202001"))
    export("--into", "lms.csv")
    assert filled() == ["5", None]


def test_excused_students_and_grades_that_we_cannot_replace_stay(course, export):
    grade(course, Lms.CANVAS)
    path = gradebook(course, Lms.CANVAS, maximum=9)
    data = path.read_bytes().replace(b"5.50,,", b"5.50,EX,").replace(b"6.00,,", b"6.00,1.00,")
    path.write_bytes(data.replace(b"7.50,,", b"7.50,8.00,"))
    said = export("--into", "lms.csv")
    assert filled() == [None, "2", "0", None, None, None]
    assert "4102 (02, Student) 1.00 to 2" in said
    assert "4105 (05, Student) [keeps its 8.00]" in said


def test_a_german_worksheet_from_excel_goes_back_as_moodle_reads_it(course, export):
    grade(course, Lms.MOODLE, [ONE])
    text = (
        "ID;Vollständiger Name;Status;Bewertung;Bestwertung;Bewertung kann geändert werden;"
        "Zuletzt geändert (Abgabe);Zuletzt geändert (Bewertung)\r\n"
        "Teilnehmer/in10001;Student 01;Abgegeben;{};10,00;Ja;Freitag, 5. Februar 2027, 09:30;-\r\n"
        "Teilnehmer/in10002;Student 02;Keine Abgabe;;10,00;Ja;-;-"
    )
    (course.root / "lms.csv").write_bytes(text.format("").encode("cp1252"))
    export("--into", "lms.csv")
    assert [",".join(row) for row in rows()] == [
        "ID,Vollständiger Name,Bewertung,Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung)",
        "Teilnehmer/in10001,Student 01,5.56,Freitag, 5. Februar 2027, 09:30,-",
    ]


def test_a_decimal_comma_in_blackboards_grades_is_followed(course, export):
    grade(course, Lms.BLACKBOARD, [ONE])
    path = gradebook(course, Lms.BLACKBOARD, [ONE], maximum=10)
    path.write_bytes(path.read_bytes().replace(b"5.50", b"5,50"))
    export("--into", "lms.csv")
    assert filled() == ["5,56"]


def test_a_grade_that_moodle_would_skip_is_named(course, export):
    grade(course, Lms.MOODLE, [ONE, TWO])
    path = gradebook(course, Lms.MOODLE, [ONE, TWO], maximum=9)
    path.write_bytes(path.read_bytes().replace(b"Yes", b"No", 1))
    assert "Left out, locked in Moodle: 10001" in export("--into", "lms.csv")
    assert filled() == [None, "2"]


def test_only_our_own_export_is_replaced_and_it_keeps_its_mode(course, export):
    grade(course, Lms.CANVAS)
    out = gradebook(course, Lms.CANVAS).rename("out.csv")
    before = out.read_bytes()
    assert "stays as it is" in export(status=1)
    assert out.read_bytes() == before
    out.write_bytes(b"student,auto_score,manual_score,late_penalty,score,max_score,status,note\r\n")
    out.chmod(0o600)
    mode = out.stat().st_mode  # Windows keeps only part of it
    export()
    assert (len(rows()), out.stat().st_mode) == (6, mode)


def test_the_wrong_file_is_refused_and_nothing_is_written(course, export):
    grade(course, Lms.MOODLE, item=2)
    gradebook(course, Lms.MOODLE, item=1)
    assert "worksheet of another assignment" in export("--into", "lms.csv", status=1)
    gradebook(course, Lms.CANVAS, [Person(50)])
    assert "Nobody in lms.csv matches" in export("--into", "lms.csv", status=1)
    assert not (course.root / "out.csv").exists()


@pytest.mark.parametrize("out", ["./lms.csv", "roster.csv", "gradebook.db", "download.zip"])
def test_no_input_is_overwritten(course, export, out):
    grade(course, Lms.CANVAS)
    (course.root / "roster.csv").write_bytes(gradebook(course, Lms.CANVAS).read_bytes())
    export()
    before = (course.root / out).read_bytes()
    export("--into", "lms.csv", "-o", out, status=1)
    assert (course.root / out).read_bytes() == before


@pytest.mark.parametrize(("lms", "cell"), [(Lms.CANVAS, "EX"), (Lms.BRIGHTSPACE, None)])
def test_someone_excused_here_gets_no_score_with_work_or_without(course, export, lms, cell):
    gradebook(course, lms, PEOPLE[:3], maximum=9)
    configure(course, 'roster = "lms.csv"')
    grade(course, lms, PEOPLE[:2])
    with open_graded(course, NAME) as opened:
        for id in (TWO.id(lms), "4103" if lms == Lms.CANVAS else "student03"):
            excuse(opened, id, "ill", "marker")
    said = export("--into", "lms.csv")
    assert filled() == ["5", cell, cell]
    assert cell or "excused (do that in the LMS too): student02 (Student 02), student03" in said
    export()
    assert [(row[4], row[6]) for row in rows()[2:]] == [("", "excused")] * 2


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_an_output_that_is_a_pipe_is_refused_unread(course):
    os.mkfifo(course.root / "pipe")
    with pytest.raises(CourseError, match="not an ordinary file"):
        write_output(course, course.root / "pipe", b"grades")
