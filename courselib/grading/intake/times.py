"""Dates and times as an LMS, nbgrader or a person writes them. In doubt, none is read."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser

from courselib.files import EXCHANGE_FILES
from courselib.grading.table import decode

TIMESTAMP, SECRET = EXCHANGE_FILES
_ABBREVIATION = re.compile(
    r"(?i)(?P<clock>\d:\d\d[\d:.]*+(?: ?[ap]m)?+) \(?(?P<zone>[a-z]{3,5})\)?(?= \d{4}$|$)"
)
_US_ZONES = ("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles")


def read_timestamp(folder: Path, zone: tzinfo | None) -> datetime | None:
    """The time in the folder's timestamp.txt, which nbgrader's exchange or the instructor wrote."""
    path = folder / TIMESTAMP
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return read_time(decode(file.read(400))[0], zone or UTC)


def read_time(text: str, zone: tzinfo) -> datetime:
    """`zone` is for a time that names none. The ValueError says what is wrong with the text."""
    # To dateutil, as to POSIX but to nobody else, UTC+2 is west of Greenwich.
    text = re.sub(r"(?i)(?:UTC|GMT) ?(?=[+-]\d)", "", " ".join(text.split()))
    abbreviation = ""
    if named := re.search(r" [(\[]?([A-Za-z]+(?:/[\w+-]+)+)[)\]]?$", text):
        text, zone = text[: named.start()], _named_zone(named[1])
    elif named := _ABBREVIATION.search(text):
        text, abbreviation = text[: named.end("clock")] + text[named.end() :], named["zone"].upper()
    time = _parse(text)
    if time.tzinfo:
        return time
    return time.replace(
        tzinfo=_abbreviated_zone(abbreviation, time, zone) if abbreviation else zone
    )


@cache
def _parse(text: str) -> datetime:
    """Twice, with opposite assumptions: if they matter, the text does not say enough."""

    def offset(name: str | None, seconds: int | None) -> int | None:
        if name and seconds is None:
            raise ValueError(name)
        return seconds

    day_may_lead = not re.match(r"\d{4}", text)
    try:
        one = parser.parse(text, default=datetime(2000, 1, 1, 0), tzinfos=offset)
        other = parser.parse(
            text, default=datetime(2004, 3, 3, 1), tzinfos=offset, dayfirst=day_may_lead
        )
        one.utcoffset()  # which fails for an offset of a day or more
    except (ValueError, OverflowError):
        raise ValueError("does not hold a time") from None
    if one != other or not 1970 < one.year < 3000:
        raise ValueError("can be read in more than one way")
    return one


def _named_zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("names an unknown time zone") from None


def _abbreviated_zone(name: str, time: datetime, home: tzinfo) -> tzinfo:
    """CST is Chicago's, Havana's and Shanghai's, so the course's part of the world comes first."""
    if name in ("UTC", "GMT"):
        return UTC
    offsets = _offsets(name, time.year, (home,))
    if not offsets and (home.utcoffset(time) or timedelta()) <= timedelta():
        offsets = _offsets(name, time.year, tuple(map(ZoneInfo, _US_ZONES)))
    offsets = offsets or _offsets(name, time.year, _all_zones())
    if len(offsets) != 1:
        raise ValueError(f"ends in {name}, which is not the name of one time zone")
    return timezone(min(offsets))


@cache
def _all_zones() -> tuple[tzinfo, ...]:
    return tuple(map(ZoneInfo, available_timezones()))


@cache
def _offsets(name: str, year: int, zones: tuple[tzinfo, ...]) -> set[timedelta]:
    seasons = (datetime(year, month, 15, tzinfo=zone) for zone in zones for month in (1, 7))
    return {
        time.utcoffset() or timedelta() for time in seasons if str(time.tzname()).upper() == name
    }
