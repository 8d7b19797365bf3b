"""`course demo`: the inputs of an instructor's week, generated, and a stand-in for the marker."""

import random
from datetime import timedelta
from pathlib import Path

from courselib.course import Course
from courselib.grading.assignment import Assignment
from courselib.grading.demo import homework, lms_files
from courselib.grading.specimens import specimens

ASSIGNMENT = "ps1_mle"
DOWNLOAD, GRADEBOOK = "generated-download.zip", "generated-gradebook.csv"
PEOPLE = [lms_files.Person(number) for number in range(1, 32)]  # the last hands in nothing
LEFT_TO_MARK = 3

_DUE = lms_files.HANDED_IN + timedelta(hours=8)
_SETTINGS = f"""\
timezone = "UTC"
roster = "{GRADEBOOK}"

[late]
percent_per_day = 10

[assignments.{ASSIGNMENT}]
due = {_DUE}
extensions = {{ "student05" = {_DUE + timedelta(days=3)} }}
"""


def generate_class(course: Course) -> None:
    """Write the settings, the LMS's gradebook and its download into a new course."""
    assignment = Assignment.load(course, ASSIGNMENT)
    known, rng = specimens(assignment), random.Random(1)
    mishaps = dict(
        zip(PEOPLE[7::2], homework.NOTEBOOK_MISHAPS | homework.FILE_MISHAPS, strict=False)
    )
    skills = [1.0, 0.6, 0.0, *(rng.choice([1, 0.9, 0.8, 0.7, 0.5]) for _ in PEOPLE[3:-1])]
    uploads = []
    for person, skill in zip(PEOPLE, skills, strict=False):
        answers = homework.draw_answers(assignment, known, skill, rng)
        files = homework.as_handed_in(assignment, answers, mishaps.get(person, ""))
        if person.number == 7:
            files = {"homework.zip": lms_files.zipped(files | {"__MACOSX/._litter": b""})}
        days_late = timedelta(days=2 * (person.number in (4, 5)))
        uploads.append(lms_files.Upload(person, files, lms_files.HANDED_IN + days_late))
    first_attempt = homework.as_handed_in(assignment, {})
    uploads.append(
        lms_files.Upload(PEOPLE[0], first_attempt, lms_files.HANDED_IN - timedelta(days=1))
    )
    course.settings.write_text(_SETTINGS, encoding="utf-8")
    lms_files.write_gradebook(course.root / GRADEBOOK, PEOPLE)
    lms_files.write_download(course.root / DOWNLOAD, uploads)


def is_demo(folder: Path) -> bool:
    return (folder / DOWNLOAD).is_file()


def mark_written_answers(course: Course) -> None:
    """Enter generated marks as formgrader would, and leave a few for the newcomer to try."""
    from nbgrader.api import Gradebook

    rng = random.Random(2)
    with Gradebook(f"sqlite:///{course.gradebook}") as book:
        submissions = sorted(book.assignment_submissions(ASSIGNMENT), key=lambda s: s.student_id)
        for notebook in (n for each in submissions[:-LEFT_TO_MARK] for n in each.notebooks):
            comments = {comment.name: comment for comment in notebook.comments}
            for grade in sorted(notebook.grades, key=lambda grade: grade.name):
                if grade.needs_manual_grade and grade.name in comments:
                    grade.manual_score = grade.max_score - rng.choice([0, 1, 2])
                    grade.needs_manual_grade = False
                    comments[
                        grade.name
                    ].manual_comment = "Generated mark: say what the numbers show."
        book.db.commit()
