from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from courselib.grading.intake.times import read_time, read_timestamp

CHICAGO = ZoneInfo("America/Chicago")


@pytest.mark.parametrize(
    "text",
    [
        "2027-02-05 19:00",
        "2027-02-06T01:00:00Z",
        "2027-02-06 01:00:00.000000 UTC",
        "2027-02-05 19:00-06:00",
        "2027-02-06 04:00:00.000000 +03",
        "2027-02-06 03:00 UTC+2",
        "2027-02-05 20:00:00.000000 EST",
        "2027-02-05 19:00 cst",
        "2027-02-05 17:00:00 PST",
        "2027-02-06 02:00:00 CET",
        "2027-02-06 12:00:00 AEDT",
        "2027-02-05 17:00:00 America/Los_Angeles",
        "2027-02-05 22:00 (America/Argentina/Buenos_Aires)",
        "Friday, 5 February 2027, 7:00 PM",
        "Feb 5, 2027 8:00\u202fPM EST",
        "Fri Feb  5 20:00:00 EST 2027",
        "Sat, 06 Feb 2027 01:00:00 GMT",
        "2027/02/05 19:00",
    ],
)
def test_every_spelling_of_one_moment_is_that_moment(text):
    assert read_time(text, CHICAGO) == datetime(2027, 2, 6, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    ["", "soon", "02/05/2027 19:00", "2027-02-05", "19:00", "5 February 19:00"]
    + [f"2027-02-05 19:00 {zone}" for zone in ("IST", "XYZT", "Q", "Mars/Olympus", "+99:00")],
)
def test_what_does_not_say_one_moment_is_not_read(text):
    with pytest.raises(ValueError, match=r"time|way"):
        read_time(text, CHICAGO)


@given(
    st.datetimes(datetime(2024, 1, 1), datetime(2030, 1, 1), timezones=st.just(UTC)),
    st.sampled_from(
        ["America/Chicago", "Europe/London", "Asia/Shanghai", "Asia/Kolkata", "Asia/Dubai"]
    ).map(ZoneInfo),
)
def test_what_the_exchange_writes_in_the_courses_zone_is_read_back(time, zone):
    assert read_time(f"{time.astimezone(zone):%Y-%m-%d %H:%M:%S.%f %Z}", zone) == time


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_timestamp_may_be_saved_by_notepad(tmp_path, encoding):
    (tmp_path / "timestamp.txt").write_text("\r\n2027-02-05 19:00\r\n", encoding)
    assert read_timestamp(tmp_path, CHICAGO) == datetime(2027, 2, 5, 19, tzinfo=CHICAGO)
