"""What the tests of intake share."""

from datetime import datetime

from courselib.grading.demo.lms_files import HANDED_IN, Person, Upload, write_download, zipped
from courselib.grading.intake.collect import collect
from courselib.grading.intake.layouts import Lms
from tests.grading.courses import NAME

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
