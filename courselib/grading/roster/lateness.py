"""Whether work is late, and what that costs."""

import math
from dataclasses import dataclass
from datetime import datetime

from courselib.grading.intake.layouts import Lms
from courselib.grading.settings import LatePolicy
from courselib.grading.wording import counted


@dataclass(frozen=True)
class Lateness:
    late: bool = False
    note: str = ""
    percent: float = 0  # of the assignment's maximum
    doubt: str = ""  # why no score can be given yet

    def penalty(self, earned: float, max_score: float) -> float:
        return max(0.0, min(earned, max_score * self.percent / 100))


@dataclass(frozen=True)
class Timing:
    """What is known of when a submission came."""

    time: datetime | None = None
    fault: str = ""  # why the time that came with it cannot be believed
    remedy: str = ""
    flagged_by: Lms | None = None  # the LMS that calls it late
    lms_due: datetime | None = None  # the student's own due date there


def assess(timing: Timing, due: datetime | None, policy: LatePolicy) -> Lateness:
    """A time that is in doubt withholds the score, if the score depends on it."""
    if due and timing.time:
        return lateness(timing.time, max(due, timing.lms_due or due), policy)
    if timing.fault and due and policy.percent_per_day:
        return Lateness(doubt=f"the late penalty is not known: {timing.fault}; {timing.remedy}")
    if timing.fault:
        return Lateness(note=f"{timing.fault}; no penalty applied")
    if timing.flagged_by:
        return Lateness(True, f"marked late by {timing.flagged_by}; no penalty applied")
    return Lateness()


def lateness(time: datetime, due: datetime, policy: LatePolicy) -> Lateness:
    """Work in the minute that it is due is on time: not every LMS gives seconds."""
    minutes = time.timestamp() // 60 - due.timestamp() // 60
    if minutes <= policy.grace_minutes:
        return Lateness()
    # Days are counted on the due date's clock, so a change to winter time does not begin one.
    wall = time.astimezone(due.tzinfo).replace(second=0, microsecond=0) - due.replace(second=0)
    days = max(1, math.ceil((wall.total_seconds() / 60 - policy.grace_minutes) / (24 * 60)))
    percent = min(days * policy.percent_per_day, policy.max_percent)
    cost = f" ({percent:g}% of the maximum off)" if percent else ""
    return Lateness(True, f"{_span(int(minutes))} late{cost}", percent)


def _span(minutes: int) -> str:
    days, hours = divmod(minutes // 60, 24)
    parts = [(days, "day"), (hours, "hour"), (minutes % 60, "minute")]
    return " ".join([counted(count, unit) for count, unit in parts if count][:2])
