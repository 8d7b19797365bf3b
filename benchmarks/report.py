"""Intake, export and the class report on generated classes of 300 and 3,000.

Every answer is assembled at random from ordinary statements, so that few are the same and many
are near each other, which is the hard case for similarity. Ten pairs of copies are planted:
five share one unusual answer, and five share all their ordinary ones.
"""

import random
import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from courselib.checks.verdict import Aspect, Mistake, Verdict
from courselib.course import Course
from courselib.grading.assignment import Assignment, Role
from courselib.grading.demo.lms_files import Person, Upload, write_download, write_gradebook
from courselib.grading.gradebook import Mark, Scorecard, Status
from courselib.grading.intake.collect import collect
from courselib.grading.lms.export import export
from courselib.grading.pages.report import resemblances, write_report
from courselib.grading.result import Problem, Written

NAME = "ps1_mle"
PLANTED = 10
STATEMENTS = [
    ["x = np.asarray(x)", "x = np.array(x, dtype=float)", "x = [float(v) for v in x]", ""],
    ["n = len(x)", "n = x.size", "n = np.shape(x)[0]"],
    ["m = np.mean(x)", "m = sum(x) / n", "m = x.sum() / n", "m = 0\n    for v in x: m += v / n"],
    ["s = np.sum((x - m) ** 2) / n", "s = np.var(x)", "s = sum((v - m) * (v - m) for v in x) / n"],
    ["if s == 0:\n        return np.inf", "assert s > 0", "print(m, s)", "", "", ""],
    ["f = -n / 2 * np.log(2 * np.pi * s)", "f = -0.5 * n * (np.log(s) + np.log(2 * np.pi))"],
    ["f -= n / 2", "f = f - 0.5 * n", "f += -np.sum((x - m) ** 2) / (2 * s)"],
    ["return f", "return float(f)"],
]
WORDS = "the likelihood is flat sharp near its maximum so more data give a smaller standard error"
MISTAKES = [Mistake(f"mistake {i}", "A known slip.", f"2.{i}") for i in range(1, 5)]


def answer(rng: random.Random, unusual: bool = False) -> str:
    lines = [rng.choice(choices) for choices in STATEMENTS]
    if unusual:
        lines.insert(3, "m = " + " + ".join(f"{rng.random():.2f} * m" for _ in range(8)))
    return "def fit(x):\n" + "".join(f"    {line}\n" for line in lines if line)


def scorecard(person: Person, assignment: Assignment) -> Scorecard:
    rng = random.Random(person.number)
    problems, marks = [], {}
    for index, cell in enumerate(assignment.with_role(Role.TEST)):
        pair, code = person.number // 2, answer(rng)
        if pair < PLANTED and (pair % 2 or index == 0):
            code = answer(random.Random(f"{pair} {index}"), unusual=not pair % 2)
        mistake = rng.choice(MISTAKES) if rng.random() < 0.1 + 0.05 * index else None
        earned = cell.points * (rng.choice([0, 0.5]) if mistake else 1)
        verdict = Verdict(
            (Aspect("typical data", cell.points, not mistake),), (mistake,) if mistake else ()
        )
        problems.append(Problem(cell.id, cell.id, cell.points, earned, verdict, code))
        marks[cell.id] = Mark(cell.points, earned, False, False)
    written = []
    for cell in assignment.with_role(Role.WRITTEN):
        written.append(
            Written(cell.id, cell.points, " ".join(rng.choices(WORDS.split(), k=80)), True)
        )
        marks[cell.id] = Mark(cell.points, rng.randint(0, int(cell.points)), True, False)
    base = Scorecard(person.login, person.name, Status.GRADED, assignment.max_score)
    score = sum(mark.score for mark in marks.values())
    return replace(base, score=score, problems=tuple(problems), written=tuple(written), marks=marks)


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def measure(root: Path, size: int) -> dict[str, float]:
    course = Course(root)
    shutil.copytree(Course.packaged().solutions, course.solutions)
    assignment = Assignment.load(course, NAME)
    people = [Person(number) for number in range(size)]
    uploads = [Upload(p, {f"{NAME}.ipynb": course.source(NAME).read_bytes()}) for p in people]
    download = write_download(root / "download.zip", uploads)
    gradebook = write_gradebook(root / "roster.csv", people, NAME)
    scorecards = [scorecard(person, assignment) for person in people]
    times = {
        "intake": seconds(lambda: collect(course, NAME, download)),
        "export": seconds(lambda: export(course, NAME, scorecards, root / "out.csv", gradebook)),
        "report": seconds(lambda: write_report(course, NAME, scorecards)),
    }
    alike, _ = resemblances(assignment, scorecards)
    ids = [scorecard.student for scorecard in scorecards[: 2 * PLANTED]]
    planted = set(zip(ids[::2], ids[1::2], strict=True))
    first = {found[0][1].students for found in alike[:PLANTED]}
    megabytes = (course.reports / f"{NAME}.html").stat().st_size / 2**20
    print(
        f"{size:>5} students: {len(planted & first)} of {PLANTED} planted pairs are in the first "
        f"{PLANTED} of {len(alike)} findings; the page is {megabytes:.1f} MB"
    )
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (measure(Path(folder, str(size)), size) for size in (300, 3000))
    for job in small:
        ratio = large[job] / small[job]
        print(
            f"{job:>7}: {small[job]:5.2f} s for 300, {large[job]:5.2f} s for 3,000 ({ratio:.1f}x)"
        )


if __name__ == "__main__":
    main()
