import csv
import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from courselib.course import CourseError
from courselib.grading.intake.layouts import Lms
from courselib.grading.roster.class_list import ClassList
from courselib.grading.table import Table, spreadsheet
from tests.grading.lms_files import Person, write_gradebook

PEOPLE = [Person(1), Person(2, last="Deuxième"), Person(3)]


def saved(rows, delimiter=",", encoding="utf-8", **options):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, **options).writerows(rows)
    return out.getvalue().encode(encoding)


def workbook(rows):
    """On its second sheet, with numbers as numbers."""
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append([int(c) if c.isdigit() and c[0] != "0" else c for c in row])
    book.save(out)
    return out.getvalue()


SAVES = {
    "semicolons": lambda rows: saved(rows, ";", "cp1252"),
    "unicode text": lambda rows: saved(rows, "\t", "utf-16"),
    "old mac lines": lambda rows: saved(rows, lineterminator="\r"),
    "workbook": lambda rows: workbook(rows),
    "title": lambda rows: saved([["Grades; spring, 2027"], ["Student"], [], *rows]),
    "sep line": lambda rows: b"sep=;\r\n" + saved(rows, ";"),
    "blank rows": lambda rows: saved(r for row in rows for r in (row, [], [""] * len(row))),
    "upper case": lambda rows: saved([[cell.upper() for cell in rows[0]], *rows[1:]]),
    "padding": lambda rows: saved([f" {cell}\xa0" for cell in row] + [""] for row in rows),
    "header again": lambda rows: saved([*rows[:-1], rows[0], rows[-1]]),
    "total": lambda rows: saved([*rows, ["Total", *[""] * (len(rows[0]) - 2), "12"]]),
    "footer": lambda rows: saved([*rows, ["Exported on 5 February"]]),
}


def people(path):
    listed = ClassList.read(path)
    return listed.lms, [(person.name, person.aliases) for person in listed.rows]


@pytest.mark.parametrize("lms", Lms)
@pytest.mark.parametrize("save", SAVES)
def test_a_file_that_went_through_a_spreadsheet_reads_the_same(tmp_path, lms, save):
    clean = write_gradebook(tmp_path / "clean.csv", lms, PEOPLE)
    data = SAVES[save](list(csv.reader(clean.read_text(encoding="utf-8-sig").splitlines())))
    (tmp_path / "saved.csv").write_bytes(data)
    assert people(tmp_path / "saved.csv") == people(clean)
    assert people(clean)[0] == lms
    assert len(people(clean)[1]) == 3


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"id,name\n", "lists no students"),
        (b"s1,Student 01\ns2,Student 02\n", "no header"),
        (b"PK\x03\x04", "save it as CSV"),
        (b"id,name\n1,a\0\0\n", "not text"),
        (b"id,name\n1,01, Student\n", "Line 2 .* more cells than the header"),
        (b'id,name\n1,"Student 01\n2,Student 02\n', "Line 2 .* quote that never closes"),
        (b"id,name\n1.23457E+11,Student 01\n", "Line 2 .* spreadsheet has rounded"),
        (b"id,name\n1,Student 01\n1,Student 02\n", "Lines 2 and 3 .* to two students"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(tmp_path, data, message):
    (tmp_path / "roster.csv").write_bytes(data)
    with pytest.raises(CourseError, match=message):
        ClassList.read(tmp_path / "roster.csv")


def test_ids_keep_their_zeros_and_lose_a_spreadsheets_wrapping(tmp_path):
    (tmp_path / "roster.csv").write_bytes(b'student\n007\n"=""008"""\n\'009\n4101.0\n"4,102"\n')
    ids = [person.id for person in ClassList.read(tmp_path / "roster.csv").rows]
    assert ids == ["007", "008", "009", "4101", "4102"]


@settings(max_examples=60)
@given(
    st.lists(st.lists(st.text('a1,;"\r\né\t', max_size=5), min_size=3, max_size=3), min_size=1),
    st.sampled_from(",;\t"),
)
def test_every_cell_is_read_as_it_was_written(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    rows = [["id", "a", "b", "c"]] + [["s", *row] for row in rows]
    path.write_bytes(saved(rows, delimiter))
    table = Table.read(path, lambda heading: heading == "id")
    trimmed = [tuple(" ".join(cell.split()) for cell in row) for row in rows[1:]]
    assert [row.cells for row in table.body] == trimmed


@pytest.mark.parametrize(("encoding", "name"), [("cp1251", "Иван"), ("mac_roman", "Zoë")])
def test_a_file_that_is_not_unicode_is_named_as_the_cause_of_garbled_names(
    tmp_path, encoding, name
):
    for used, notices in ((encoding, 1), ("utf-8", 0), ("utf-16", 0)):
        (tmp_path / "roster.csv").write_bytes(f"id,name\n1,{name}\n".encode(used))
        said = ClassList.read(tmp_path / "roster.csv").encoding_notices()
        assert sum("save the file as CSV UTF-8" in notice for notice in said) == notices


def test_our_own_csv_holds_no_formula_and_no_zero_for_unknown():
    row = ["=1+1", " @a", "-x", "a, b", "007", None, 0.0, 10 / 3, 20.0]
    assert spreadsheet([row]) == b"'=1+1,' @a,'-x,\"a, b\",007,,0,3.3333,20\r\n"
