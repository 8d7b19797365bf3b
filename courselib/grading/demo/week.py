"""`course demo`: the inputs of an instructor's week, generated, and a stand-in for the marker."""

import random
from datetime import timedelta
from pathlib import Path

from courselib.course import Course
from courselib.grading.assignment import Assignment, Role
from courselib.grading.demo import essays, homework, lms_files
from courselib.grading.gradebook import grades, rubrics
from courselib.grading.gradebook.results import open_graded
from courselib.grading.marking import edits, saving
from courselib.grading.similarity.answers import Reader
from courselib.grading.similarity.matches import MIN_RARE_RUNS
from courselib.grading.specimens import model_answers, specimens

ASSIGNMENT = "ps1_mle"
DOWNLOAD, GRADEBOOK = "generated-download.zip", "generated-gradebook.csv"
PEOPLE = [lms_files.Person(number) for number in range(1, 32)]  # the last hands in nothing
LEFT_TO_MARK = 10
MARKER = "Generated marker"

_SKILLS = [1.0, 0.6, 0.0, *random.Random(1).choices([1, 0.9, 0.7, 0.6, 0.3], k=len(PEOPLE) - 4)]
_COPIER, _COPIED = PEOPLE[16], PEOPLE[14]  # so that the report has one pair to find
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
    mishaps = dict(
        zip(PEOPLE[7::2], homework.NOTEBOOK_MISHAPS | homework.FILE_MISHAPS, strict=False)
    )
    uploads = []
    for person, skill, answers in zip(PEOPLE, _SKILLS, _code(assignment), strict=False):
        for cell in assignment.with_role(Role.WRITTEN) if skill else ():
            answers[cell.id], _ = _essay(person, cell.id)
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
    """Apply the rubric as a marker would, and leave some answers for the newcomer to try."""
    people = {person.login: person for person in PEOPLE[: -LEFT_TO_MARK - 1]}
    changes = []
    with open_graded(course, ASSIGNMENT) as gradebook:
        for cell in gradebook.assignment.with_role(Role.WRITTEN):
            correct, *deductions = (item.id for item in rubrics.read(gradebook, cell).items)
            for grade in grades.on_cell(gradebook, cell):
                stored = gradebook.stored(grade.student)
                if grade.waiting and grade.student in people and stored and stored.result.written:
                    _, missed = _essay(people[grade.student], cell.id)
                    items = sorted(deductions[number] for number in missed) or [correct]
                    comment = "Come and go through this with us." if len(missed) > 2 else ""
                    where = cell.id, grade.submitted_assignment, grade.answer or ""
                    entry = edits.Entry(tuple(items), 0, comment=comment)
                    changes.append(edits.MarkEdit(MARKER, *where, (edits.Entry(),), entry))
        saving.apply(gradebook, changes)


def _code(assignment: Assignment) -> list[dict[str, str]]:
    """Two students do not write the same long function by chance, unless half the class does."""
    known, rng, model = specimens(assignment), random.Random(1), model_answers(assignment)
    cells = assignment.with_role(Role.ANSWER)
    reader = Reader([], prose=False, starters=[cell.starter for cell in cells])
    written = {run for code in model.values() for run in reader.read("", code).phrases()}
    usual, everyone = set(written), []
    for skill in _SKILLS:
        draws = [homework.draw_answers(assignment, known, skill, rng) for _ in range(10)]
        answers = {}
        for cell in cells:
            for code in [*(draw[cell.id] for draw in draws), cell.starter]:
                unusual = reader.own_phrases(reader.read("", code)) - usual
                if len(unusual & written) < MIN_RARE_RUNS:
                    answers[cell.id] = code
                    written |= unusual
                    break
        everyone.append(answers)
    return everyone


def _essay(person: lms_files.Person, question: str) -> tuple[str, list[int]]:
    author = _COPIED if person == _COPIER else person
    rng = random.Random(f"{question} {author.number}")
    return essays.essay(question, _SKILLS[PEOPLE.index(author)], rng)
