"""What `course grade` prints."""

import shlex
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from tabulate import tabulate

from courselib.files import printable
from courselib.grading.assignment import Assignment
from courselib.grading.gradebook import Scorecard, Status, log
from courselib.grading.gradebook.log import Change
from courselib.grading.gradebook.results import Gradebook
from courselib.grading.pages.feedback import page_path
from courselib.grading.pages.rendering import points
from courselib.grading.result import Result

MAX_ROWS = 60  # a longer table would only push what needs attention off the screen


@dataclass(frozen=True)
class Summary:
    assignment: Assignment
    scorecards: list[Scorecard]
    graded: int
    unchanged: int
    changes: list[Change]  # since the last run that finished
    notices: list[str]


def say(text: str) -> None:
    print(text, flush=True)


def with_progress(
    results: Iterable[tuple[str, Result]], count: int
) -> Iterable[tuple[str, Result]]:
    if not count:
        return results
    from tqdm import tqdm

    bar = {"desc": "Grading", "unit": " submissions", "leave": False, "file": sys.stderr}
    return tqdm(results, total=count, disable=None, **bar)


def summarise(
    gradebook: Gradebook, scorecards: list[Scorecard], ran: int, chosen: int, notices: list[str]
) -> Summary:
    """Show how the class stands. A change of score is listed until a run lives to show it."""
    assignment = gradebook.assignment
    changes = log.read(gradebook.db, assignment.name, only_unseen=True)
    summary = Summary(assignment, scorecards, ran, chosen - ran, changes, notices)
    show(summary)
    log.mark_seen(gradebook.db, assignment.name)
    return summary


def show(summary: Summary) -> None:
    everyone = summary.scorecards
    own = [s for s in everyone if s.graded_as == s.student]
    packages = sorted({package for s in everyone for package in s.missing_packages})
    reviews = [s for s in everyone if s.status is Status.NEEDS_REVIEW]
    stale = [s for s in everyone if any(mark.stale for mark in s.marks.values())]
    blocks = [
        _table([s for s in everyone if not s.is_group]),
        _list("Repaired", (f"{s.student}: {note}" for s in own for note in s.repairs)),
        _list("Scores changed", map(_change, summary.changes)),
        _list("Late", (f"{s.student}: {s.late}" for s in everyone if s.late)),
        _list("Missing", (_who(s) for s in everyone if s.status is Status.MISSING)),
        _list("Needs review", (f"{_who(s)}: {s.review}" for s in reviews)),
        _list("Packages that the grader lacks (install them and grade again)", packages),
        _list("Excused", (f"{_who(s)}: {s.excusal}" for s in everyone if s.excusal)),
        _list("Marks to look at again", (f"{_who(s)}: {s.note}" for s in stale)),
        _list("Notices", summary.notices),
        _closing(summary),
    ]
    say("\n\n".join(block for block in blocks if block))


def log_table(changes: Sequence[Change]) -> str:
    rows = [
        (c.time, c.student, c.what, points(c.old), points(c.new), c.cause, c.marker)
        for c in changes
    ]
    return _tabulate(
        rows, ["time (UTC)", "student", "what", "from", "to", "cause", "marker"], numbers=(3, 4)
    )


def _table(scorecards: Sequence[Scorecard]) -> str:
    if not scorecards:
        return ""
    if len(scorecards) > MAX_ROWS:
        return _problem_table(scorecards)
    rows = [
        (
            _who(s),
            *map(points, (s.auto_score, s.manual_score, s.late_penalty, s.score)),
            s.status.value,
        )
        for s in scorecards
    ]
    most = points(scorecards[0].max_score)
    headers = ["student", "tests", "written", "late", f"score / {most}", "status"]
    return _tabulate(rows, headers, numbers=(1, 2, 3, 4))


def _problem_table(scorecards: Sequence[Scorecard]) -> str:
    titles = {problem.id: problem.title for s in scorecards for problem in s.problems}
    rows = []
    for id in next((s.marks for s in scorecards if s.marks), {}):
        marks = [s.marks[id] for s in scorecards if id in s.marks]
        scores = [mark.score for mark in marks if mark.score is not None and mark.settled]
        done = len(scores) == len(marks)
        mean = sum(scores) / len(scores) if done else None
        full = sum(score >= marks[0].points for score in scores)
        waiting = len(marks) - len(scores)
        rows.append((titles.get(id, id), points(marks[0].points), points(mean), full, waiting))
    headers = ["problem", "points", "mean", "full marks", "to mark"]
    return _tabulate(rows, headers, (1, 2, 3, 4)) if rows else ""


def _closing(summary: Summary) -> str:
    name, students = summary.assignment.name, [s for s in summary.scorecards if not s.is_group]
    counts = Counter(s.status for s in students)
    tally = ", ".join(f"{counts[status]} {status.value}" for status in Status if counts[status])
    lines = [f"{name}: ran {summary.graded}, {summary.unchanged} unchanged. Now {tally}."]
    scores = [s.score for s in students if s.score is not None]
    if len(scores) > 1 and not counts[Status.NEEDS_MARKING]:
        lines[0] += f" Median {points(median(scores))} of {points(summary.assignment.max_score)}."
    lines.append(f"Feedback pages: {page_path(summary.assignment.course, 'STUDENT', name)}")
    if counts[Status.NEEDS_MARKING] or counts[Status.NEEDS_REVIEW]:
        lines.append(f"To mark: `course mark {shlex.quote(name)}`")
    lines.append(f"Grades: `course export {shlex.quote(name)} -o grades.csv`")
    return "\n".join(lines)


def _change(change: Change) -> str:
    move = f"{change.what} {points(change.old)} to {points(change.new)}"
    return f"{change.student}: {move}: {change.cause}"


def _who(scorecard: Scorecard) -> str:
    return f"{scorecard.student} ({scorecard.name})" if scorecard.name else scorecard.student


def _list(title: str, items: Iterable[str]) -> str:
    lines = [f"  {printable(item)}" for item in items]
    return "\n".join([f"{title}:", *lines]) if lines else ""


def _tabulate(rows: Sequence[Sequence[object]], names: list[str], numbers: Sequence[int]) -> str:
    cells = [[printable(str(value)) for value in row] for row in rows]
    align = ["right" if column in numbers else "left" for column in range(len(names))]
    return tabulate(cells, names, disable_numparse=True, colalign=align if rows else None)
