"""A deadline is read in the usual spellings, and refused if it could mean two moments."""

import os
import time

import pytest

from sandtutor import UsageError
from sandtutor.classroom import deadline

END = "23:59:59.999999"
READ = {
    "2026-03-01 UTC": f"2026-03-01T{END}+00:00",
    "2026-03-01 -05:00": f"2026-03-01T{END}-05:00",
    "2026-03-01T17:00Z": "2026-03-01T17:00:00+00:00",
    "2026-03-01T17:00:05.250000-08:00": "2026-03-01T17:00:05.250000-08:00",
    "2026-03-01 17:00+0530": "2026-03-01T17:00:00+05:30",
    "2026/3/1 23:59 GMT+1": f"2026-03-01T{END}+01:00",
    "2026-03-01 23:59:00 utc": "2026-03-01T23:59:00+00:00",
    "1.3.2026, 24:00 Europe/Berlin": f"2026-03-01T{END}+01:00",
    "Sunday 1st of March 2026 at 5pm UTC": "2026-03-01T17:00:00+00:00",
    "Sept 1, 2026 11:59 P.M. America/New_York": f"2026-09-01T{END}-04:00",
    "13/03/2026 12am UTC": "2026-03-13T00:00:00+00:00",
    "3/13/2026 noon UTC": "2026-03-13T12:00:00+00:00",
    "3/3/2026 12:30 pm UTC": "2026-03-03T12:30:00+00:00",
}
REFUSED = {
    "01/03/2026": "could be 2026-01-03 or 2026-03-01",
    "2026-03-01 17:00 CST": "names its zone by letters",
    "2026-03-01 17:00 Mars/Olympus": "does not know",
    "2026-10-25 02:30 Europe/Berlin": "clocks change",
    "2026-03-29 02:30 Europe/Berlin": "clocks change",
    "Monday 1 March 2026": "2026-03-01 is a Sunday",
    **dict.fromkeys(
        ["", "1 March", "1 August", "26-03-01", "2026-02-30", "2026-03-01 17", "2026-03-01 13pm"],
        "Write it like 2026-03-01",
    ),
    **dict.fromkeys(["2026-03-01 25:00", "2026-03-01 midnight", "tomorrow", "9" * 9999], "is not a date"),
}


def test_each_spelling_gives_its_moment():
    assert {written: deadline.parse(written).isoformat() for written in READ} == READ


def test_what_is_unclear_is_refused_with_the_reason():
    for written, reason in REFUSED.items():
        with pytest.raises(UsageError, match=reason):
            deadline.parse(written)


@pytest.mark.needs("linux")
def test_without_a_zone_it_is_this_machine_s_on_that_day(monkeypatch):
    try:
        with monkeypatch.context() as patch:
            patch.setitem(os.environ, "TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
            time.tzset()
            assert [deadline.spelled(deadline.parse(one)) for one in ("2026-03-01", "1 Jul 2026 9:00")] == [
                "Sunday 1 March 2026, 23:59:59 UTC+01:00",
                "Wednesday 1 July 2026, 09:00:00 UTC+02:00",
            ]
            with pytest.raises(UsageError, match="clocks change"):
                deadline.parse("2026-10-25 02:30")
    finally:
        time.tzset()
