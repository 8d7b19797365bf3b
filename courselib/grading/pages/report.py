"""The class report: one page on what to do next and what to teach again."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, quantiles
from urllib.parse import quote

from courselib.checks.verdict import Mistake
from courselib.course import Course
from courselib.files import utf8, write_atomically
from courselib.grading.assignment import Assignment, Role
from courselib.grading.gradebook import Scorecard, Status
from courselib.grading.pages.feedback import page_path
from courselib.grading.pages.rendering import environment
from courselib.grading.result import Problem
from courselib.grading.roster.students import Roster
from courselib.grading.similarity.answers import Reader, library_functions
from courselib.grading.similarity.matches import Resemblance, like_library, similar_students
from courselib.notebook.repair import NOT_FOUND, SEE_OTHERS
from courselib.notebook.sections import section_titles

STRUGGLING = 0.6  # of the points so far


@dataclass(frozen=True)
class ScoreDistribution:
    final: bool  # whole scores, or else the tests' alone
    maximum: float
    counts: list[int]  # by tenths of the maximum, then full marks
    mean: float
    quartiles: list[float]


@dataclass(frozen=True)
class Difficulty:
    title: str
    points: float
    mean: float | None
    outcomes: Counter[str]  # full, part, none, blank, unmarked
    # The aspect or rubric item that cost most students, and how many.
    weakest: tuple[str, int] | None


@dataclass(frozen=True)
class CommonMistake:
    mistake: Mistake
    problem: str
    students: list[str]
    example: str


@dataclass(frozen=True)
class Struggle:
    student: str
    earned: float  # on what has a score so far, before any late penalty
    possible: float
    problems: list[str]  # on which they earned less than half
    sections: list[str]  # that their mistakes cite


def write_report(course: Course, name: str, scorecards: Sequence[Scorecard]) -> Path:
    assignment = Assignment.load(course, name)
    alike, copied = resemblances(assignment, scorecards)
    names = {scorecard.student: scorecard.name for scorecard in scorecards}
    scorecards = [scorecard for scorecard in scorecards if not scorecard.is_group]

    def link(student: str) -> str:
        page = page_path(course, student, name)
        return f"../{quote(page.relative_to(course.root).as_posix())}" if page.exists() else ""

    mistakes = _mistakes(scorecards)
    page = environment().get_template("report.html.j2")
    html = page.render(
        assignment=name,
        scorecards=scorecards,
        names=names,
        by_status={
            status.value: [s for s in scorecards if s.status == status] for status in Status
        },
        notices=Roster.load(course, name).notices,
        distribution=_distribution(assignment, scorecards),
        difficulties=list(_difficulties(assignment, scorecards)),
        struggling=_struggling(assignment, scorecards),
        threshold=STRUGGLING,
        mistakes=mistakes,
        reteach=_sections_to_reteach(mistakes),
        sections=section_titles(course),
        alike=alike,
        copied=copied,
        link=link,
    )
    path = course.reports / f"{name}.html"
    write_atomically(path, utf8(html))
    return path


def _distribution(
    assignment: Assignment, scorecards: Sequence[Scorecard]
) -> ScoreDistribution | None:
    """Until marking is done, the few final scores are mostly those of blank written answers."""
    tested = sum(cell.points for cell in assignment.with_role(Role.TEST))
    final = not tested or all(s.status != Status.NEEDS_MARKING for s in scorecards)
    known = (scorecard.score if final else scorecard.auto_score for scorecard in scorecards)
    scores = [score for score in known if score is not None]
    maximum = assignment.max_score if final else tested
    if not scores or not maximum:
        return None
    bins = Counter(min(10, max(0, int(round(10 * score / maximum, 6)))) for score in scores)
    quartiles = quantiles(scores, method="inclusive") if len(scores) > 1 else scores * 3
    return ScoreDistribution(final, maximum, [bins[i] for i in range(11)], mean(scores), quartiles)


def _difficulties(assignment: Assignment, scorecards: Sequence[Scorecard]) -> Iterator[Difficulty]:
    problems = _problems(scorecards)
    for cell in assignment.with_role(Role.TEST, Role.WRITTEN, Role.TASK):
        results = problems.get(cell.id, {})
        blank = {student for student, problem in results.items() if not problem.verdict.attempted}
        blank |= {
            s.student for s in scorecards for w in s.written if w.id == cell.id and not w.answered
        }
        marks = {s.student: s.marks[cell.id] for s in scorecards if cell.id in s.marks}
        scores = {s: m.score for s, m in marks.items() if m.settled and m.score is not None}
        outcomes = Counter(_outcome(scores.get(s), cell.points, s in blank) for s in marks)
        failed = Counter(
            aspect.name
            for student, problem in results.items()
            for aspect in problem.verdict.aspects
            if not aspect.passed and student not in blank
        )
        failed.update(i.text for mark in marks.values() for i in mark.items if i.points < 0)
        title = next((problem.title for problem in results.values()), cell.id)
        # A mean of the blank answers alone, which need no marking, would look like a disaster.
        telling = scores and (scores.keys() - blank or not outcomes["unmarked"])
        average = mean(scores.values()) if telling else None
        weakest = failed.most_common(1)[0] if failed else None
        yield Difficulty(title, cell.points, average, outcomes, weakest)


def _struggling(assignment: Assignment, scorecards: Sequence[Scorecard]) -> list[Struggle]:
    """The weakest is first. A blank answer, which needs no marking, is no evidence on its own."""
    found = []
    for scorecard in scorecards:
        marks = {id: mark for id, mark in scorecard.marks.items() if mark.settled}
        earned = sum(mark.score or 0 for mark in marks.values())
        possible = sum(mark.points for mark in marks.values())
        if possible >= assignment.max_score / 2 and earned < STRUGGLING * possible:
            titles = {problem.id: problem.title for problem in scorecard.problems}
            weak = [titles.get(id, id) for id, m in marks.items() if (m.score or 0) < m.points / 2]
            cited = [m.lecture for p in scorecard.problems for m in p.verdict.mistakes if m.lecture]
            sections = list(dict.fromkeys(cited))
            found.append(Struggle(scorecard.student, earned, possible, weak, sections))
    return sorted(found, key=lambda each: (each.earned / each.possible, each.student))


def _outcome(score: float | None, points: float, blank: bool) -> str:
    if score is None:
        return "unmarked"
    if score >= points - 1e-9:
        return "full"
    return "part" if score > 0 else "blank" if blank else "none"


def _problems(scorecards: Sequence[Scorecard]) -> dict[str, dict[str, Problem]]:
    """By test cell, then by student."""
    problems: dict[str, dict[str, Problem]] = defaultdict(dict)
    for scorecard in scorecards:
        for problem in scorecard.problems:
            problems[problem.id][scorecard.student] = problem
    return problems


def _mistakes(scorecards: Sequence[Scorecard]) -> list[CommonMistake]:
    made: dict[tuple[str, str], dict[str, tuple[Mistake, str]]] = defaultdict(dict)
    for scorecard in scorecards:
        for problem in scorecard.problems:
            for mistake in problem.verdict.mistakes:
                made[problem.title, mistake.name][scorecard.student] = mistake, problem.code
    common = []
    for (title, _), cases in made.items():
        # A message can quote its own student's code, so the two are shown together.
        mistake, code = min(cases.values(), key=lambda case: len(case[1]))
        common.append(CommonMistake(mistake, title, list(cases), code))
    return sorted(common, key=lambda item: (-len(item.students), item.mistake.name))


def _sections_to_reteach(mistakes: list[CommonMistake]) -> list[tuple[str, int]]:
    """The three sections that most students made a mistake on, each with how many."""
    pairs = {(item.mistake.lecture, student) for item in mistakes for student in item.students}
    return Counter(lecture for lecture, _ in sorted(pairs) if lecture).most_common(3)


def resemblances(
    assignment: Assignment, scorecards: Sequence[Scorecard]
) -> tuple[list[Resemblance], Resemblance]:
    """Matches among students, gathered by who they are between; and matches with the library."""
    scorecards = [each for each in scorecards if each.graded_as == each.student]  # a group once
    given = [NOT_FOUND, SEE_OTHERS, *(cell.starter for cell in assignment.cells)]
    starters = [cell.starter for cell in assignment.with_role(Role.ANSWER, Role.WRITTEN)]
    code, prose = Reader(given, False, starters), Reader(given, True, starters)
    questions = [(title, texts, code) for title, texts in _code_answers(scorecards)]
    for cell in assignment.with_role(Role.WRITTEN):
        texts = {s.student: w.text for s in scorecards for w in s.written if w.id == cell.id}
        questions.append((cell.id, texts, code if cell.kind == "code" else prose))
    library = code.read_all(library_functions())
    problems = [(title, reader.read_all(texts)) for title, texts, reader in questions]
    copied = [(title, m) for title, answers in problems for m in like_library(answers, library)]
    # Two who copied the library are alike for that reason.
    explained = {(title, student) for title, match in copied for student in match.students}
    alike = [
        case
        for case in similar_students(problems)
        if any((title, s) not in explained for title, match in case for s in match.students)
    ]
    return alike, copied


def _code_answers(scorecards: Sequence[Scorecard]) -> Iterator[tuple[str, dict[str, str]]]:
    """Two test cells of one function must not count its code twice."""
    seen: set[tuple[str, str]] = set()
    for results in _problems(scorecards).values():
        texts = {s: p.code for s, p in results.items() if (s, p.code) not in seen}
        seen.update(texts.items())
        yield next(iter(results.values())).title, texts
