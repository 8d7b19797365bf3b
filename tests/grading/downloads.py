"""What the tests of intake, the roster and the export share."""

import csv
import json
from datetime import datetime

from courselib.grading.intake.collect import collect
from courselib.grading.intake.layouts import Lms
from tests.grading.courses import NAME, cell
from tests.grading.lms_files import HANDED_IN, Person, Upload, write_download, zipped

FOUR = [Lms.CANVAS, Lms.MOODLE, Lms.BLACKBOARD, Lms.BRIGHTSPACE]
ONE, TWO, THREE = Person(1), Person(2), Person(3)
FILE = f"{NAME}.ipynb"


def upload(person, data=b"work", day=5, hour=9, minute=30):
    return Upload(person, {FILE: data}, datetime(2027, 2, day, hour, minute))


def take(course, lms, uploads, name="download.zip", **options):
    return collect(course, NAME, write_download(course.root / name, lms, uploads, **options))


def take_files(course, files, time=HANDED_IN):
    path = course.root / "download.zip"
    path.write_bytes(zipped(files, time))
    return collect(course, NAME, path)


def add_assignment(course, name, stem=None):
    """Another notebook, with ids and a stub that ps0 has too. Returns a submission of it."""
    cells = [
        cell("title", "markdown", "# Priors"),
        *(cell(f"q{n}", "code", f"def prior{n}():\n    return 1", solution=True) for n in range(4)),
        cell("why", "markdown", "YOUR ANSWER HERE", solution=True, points=4),
    ]
    data = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}).encode()
    (course.solutions / name).mkdir(exist_ok=True)
    course.source(name, stem).write_bytes(data)
    return data


def visible(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name[0] != ".")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def handed_in(course):
    """Each student's files, by name."""
    return {folder.parent.name: visible(folder) for folder in course.submitted.glob(f"*/{NAME}")}


def kept(course):
    """The contents of every notebook in downloaded/."""
    return {path.read_bytes() for path in (course.root / "downloaded").rglob("*.ipynb")}


def configure(course, text):
    course.settings.write_text(text, encoding="utf-8")


POLICY = """timezone = "America/Chicago"
[late]
percent_per_day = 10
max_percent = 30
[assignments.ps0]
due = 2027-02-05 17:00:00
"""


def write_worksheet(course, rows, name="roster.csv"):
    """Moodle's, typed out. Each row is a number, a name and the cells that are unusual."""
    usual = {
        "Identifier": "",
        "Full name": "",
        "Status": "Submitted for grading",
        **{key: "" for _, _, cells in rows for key in cells if key in ("Due date", "Group")},
        "Grade": "",
        "Maximum Grade": "9.00",
        "Grade can be changed": "Yes",
        "Last modified (submission)": "Friday, 5 February 2027, 9:30 AM",
        "Last modified (grade)": "-",
    }
    with (course.root / name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, usual)
        writer.writeheader()
        for number, who, cells in rows:
            writer.writerow(
                usual | {"Identifier": f"Participant {number}", "Full name": who} | cells
            )
    return course.root / name


def missing(roster):
    return [s for s in roster.students.values() if not roster.students[s.graded_as].submitted]
