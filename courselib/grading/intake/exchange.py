"""Resubmissions that nbgrader's own `collect` passes over in silence."""

from datetime import tzinfo
from pathlib import Path

from courselib.grading.intake.attempts import AttemptStore
from courselib.grading.intake.times import SECRET, read_timestamp

COLLECTOR = 'c.ExchangeFactory.collect = "courselib.grading.plugin.exchange.Collect"'
_DEFAULT_ROOT = "/usr/local/share/nbgrader/exchange"


def passed_over(store: AttemptStore, zone: tzinfo | None) -> set[str]:
    """Who has later work in the exchange than in submitted/, unless the course's collector, which
    takes it, is in use: then it is the instructor who chose not to collect again."""
    course = store.course
    if course.option("ExchangeFactory", "collect", None):
        return set()
    inbound = Path(
        course.root,
        course.option("Exchange", "root", _DEFAULT_ROOT),
        course.option("CourseDirectory", "course_id", ""),
        "inbound",
    )
    students = set()
    for folder in inbound.glob(f"*+{store.assignment}+*"):
        student = folder.name.split("+")[0]
        try:
            sent, held = (read_timestamp(each, zone) for each in (folder, store.current(student)))
        except (OSError, ValueError):
            continue
        if sent and held and sent > held and not same_submission(folder, store.current(student)):
            students.add(student)
    return students


def same_submission(one: Path, other: Path) -> bool:
    """By the secret that nbgrader gives each, since the instructor may have corrected its time."""
    secrets = [folder / SECRET for folder in (one, other)]
    return all(map(Path.is_file, secrets)) and secrets[0].read_bytes() == secrets[1].read_bytes()
