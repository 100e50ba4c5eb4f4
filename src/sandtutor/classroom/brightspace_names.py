"""Works out whose file it is in a download from Brightspace.

An attempt is a folder `ID-ID - NAME - TIME`, or files `ID-ID - NAME - TIME - FILE`. The ids come first, so
nothing that a learner chooses can change them. NAME and TIME are written as the school has set them up.
"""

import contextlib
import re
from datetime import datetime

from sandtutor.classroom.download_names import Attempt, Owner

_INDEX = "index.html"
# Any date with a year, and then a time of day. A file's name cannot have a colon, so 10:35 is written 1035.
_ANY_TIME = (
    r"(?:(?:[^\W\d_]{1,20}\.? )?\d(?:(?! - ).){1,25}?)?20\d\d"
    r"(?:(?! - ).){1,20}?\d\d(?:\s?[AaPp]\.?\s?[Mm]\.?)?"
)
_NAME = re.compile(
    rf"(?P<attempt>(?P<id>\d{{1,20}}-\d{{1,20}}) - (?P<name>.+?) ?- (?P<time>{_ANY_TIME})(?: ?\(\d+\))?)"
    r"(?: - (?P<file>.*)|\.[A-Za-z]\w{0,4})?",
    re.DOTALL,
)
_TIME = re.compile(
    r"(?P<day_and_month>\d\d? [a-z]+|[a-z]+ \d\d?) (?P<year>\d{4}) "
    r"(?P<hour>\d\d?)[:_]?(?P<minute>\d\d) ?(?P<half>[ap]m)?"
)
# strptime would read these in the language of the teacher's computer.
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905


def parse(name: str) -> Owner | None:
    if not (found := _NAME.fullmatch(name)):
        return None
    attempt = Attempt(found["attempt"], _time(found["time"]))
    return Owner(found["name"], found["id"], f"{attempt.name} - ", found["file"] or "", attempt=attempt)


def is_index(name: str) -> bool:
    """Whether this top-level name is that of the page on which Brightspace lists the submissions."""
    return name == _INDEX


def _time(written: str) -> datetime | None:
    """Parse `Sep 20, 2024 935 PM` or `20 September 2024 2135`. A date in another form gives None."""
    if not (found := _TIME.fullmatch(" ".join(re.sub("[.,]", "", written.lower()).split()))):
        return None
    day, month = sorted(found["day_and_month"].split())
    months = [number for number, name in enumerate(_MONTHS, 1) if name.startswith(month)]
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"] == "pm")
    with contextlib.suppress(ValueError):
        if len(months) == 1:
            return datetime(int(found["year"]), months[0], int(day), hour, int(found["minute"]))
    return None
