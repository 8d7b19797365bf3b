"""Whether work is late, and what that costs."""

import math
from dataclasses import dataclass
from datetime import datetime

from courselib.grading.intake.account import counted
from courselib.grading.settings import LatePolicy


@dataclass(frozen=True)
class Lateness:
    late: bool = False
    note: str = ""
    percent: float = 0  # of the assignment's maximum
    doubt: str = ""  # why no score can be given yet

    def penalty(self, earned: float, max_score: float) -> float:
        return max(0.0, min(earned, max_score * self.percent / 100))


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
