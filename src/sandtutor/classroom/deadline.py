"""Reads the time that `grade --deadline` is given. One that could mean two moments is refused."""

import contextlib
import re
import zoneinfo
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from sandtutor import text
from sandtutor.errors import UsageError

_END_OF_DAY = time.max
_FIRST_YEAR, _LAST_YEAR = 2000, 2999
_MAX_LENGTH = 100
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_ZONE = re.compile(
    r"(?P<rest>.*?) ?(?:(?<= )(?P<name>[a-z]+/[\w/+-]+)|(?P<utc>(?<![a-z])(?:z|utc|gmt))|"
    r"(?:(?:utc|gmt)|(?<= )|(?<=:\d\d)|(?<=\.\d{3})|(?<=\.\d{6})|(?<=[ap]m))"
    r"(?P<sign>[+-])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?)",
    re.IGNORECASE,
)
_TIME = re.compile(
    r"(?P<rest>.*?)(?: at | |(?<=\d)t)(?P<hour>\d\d?)(?=:| ?[ap])"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d{1,6})?))?)? ?(?:(?P<half>[ap])\.?m\.?)?"
)
_DATES = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_EXAMPLES = 'Write it like 2026-03-01, "2026-03-01 17:00" or "1 March 2026 5pm Europe/Berlin".'


class _UnclearError(ValueError):
    """The message follows what was written."""


def parse(written: str) -> datetime:
    """The last moment that counts, with its zone. Without a zone, it is in this machine's.

    A date alone means the end of that day, and so does 23:59.
    """
    try:
        rest, zone = _split_zone(" ".join(written[:_MAX_LENGTH].replace(",", " ").split()))
        rest, clock = _split_time(rest.lower())
        moment = datetime.combine(_date(rest), clock, zone)
        if moment.timestamp() != moment.replace(fold=1).timestamp():
            raise _UnclearError("is when the clocks change. Add its offset from UTC, like +01:00.")
    except ValueError as error:
        why = error if isinstance(error, _UnclearError) else f"is not a date that can be read. {_EXAMPLES}"
        raise UsageError(f"--deadline {text.shorten(written, _MAX_LENGTH)!r} {why}") from None
    return moment if zone else moment.astimezone()


def spelled(moment: datetime) -> str:
    """A moment in words that can mean no other, such as `Sunday 1 March 2026, 23:59:59 UTC+01:00`."""
    offset = timezone(moment.utcoffset() or timedelta()).tzname(None)
    return f"{moment:%A} {moment.day} {moment:%B %Y, %H:%M:%S} {offset}"


def _split_zone(written: str) -> tuple[str, tzinfo | None]:
    if not (found := _ZONE.fullmatch(written)):
        if re.search(r"[\dMm] ?(?![AP]M)[A-Z]{1,4}T\Z", written, re.IGNORECASE):
            raise _UnclearError(
                "names its zone by letters, which can stand for several. Write it like America/Chicago, "
                "-06:00 or UTC."
            )
        return written, None
    if found["name"]:
        try:
            return found["rest"], zoneinfo.ZoneInfo(found["name"])
        except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
            raise _UnclearError("has a zone that this machine does not know. Write it like +01:00.") from None
    if found["utc"]:
        return found["rest"], UTC
    offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
    return found["rest"], timezone(-offset if found["sign"] == "-" else offset)


def _split_time(written: str) -> tuple[str, time]:
    if not (found := _TIME.fullmatch(written.replace("noon", "12:00"))):
        return written, _END_OF_DAY
    hour, minute, second = int(found["hour"]), int(found["minute"] or 0), found["second"]
    if found["half"]:
        if not 1 <= hour <= 12:
            raise ValueError
        hour = hour % 12 + 12 * (found["half"] == "p")
    if (hour, minute, float(second or 0)) == (24, 0, 0) or (hour, minute, second) == (23, 59, None):
        return found["rest"], _END_OF_DAY
    return found["rest"], time.fromisoformat(f"{hour:02}:{minute:02}:{second or '00'}")


def _date(written: str) -> date:
    words = re.findall(r"[^ ./-]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b|\bof\b|(?<=\bsep)t\b", "", written))
    weekday = words.pop(0)[:3] if words and words[0][:3] in _WEEKDAYS else None
    is_day_first = re.search(r"\d\.\d+\.\d{4}", written)  # Nobody who writes dots puts the month first.
    readings = set()
    for pattern in _DATES:
        with contextlib.suppress(ValueError):
            if not (is_day_first and pattern.startswith("%m")):
                readings.add(datetime.strptime(" ".join(words), pattern).date())
    if len(readings) > 1:
        raise _UnclearError(f"could be {' or '.join(map(str, sorted(readings)))}. Write one of those.")
    (day,) = readings
    if not _FIRST_YEAR <= day.year <= _LAST_YEAR:
        raise ValueError
    if weekday and weekday != _WEEKDAYS[day.weekday()]:
        raise _UnclearError(f"has the wrong day of the week: {day} is a {day:%A}.")
    return day
