"""Describes what a name in an LMS's download says of its owner, and parses Canvas's and Moodle's names.

Such a name has the LMS's ids between two parts that a learner may choose: their own or their group's name,
and the file's name. Neither part may decide the owner. To support another LMS, write a parser like
brightspace_names.py, and list it in roster.py.
"""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Literal, NamedTuple, Protocol

System = Literal["Canvas", "Moodle", "Blackboard", "Brightspace"]

_MOODLE = re.compile(
    r"(?P<name>.+?)(?:_(?P<id>\d{1,20}))?_assignsubmission_[a-z0-9]+(?:_(?P<file>.*))?", re.DOTALL
)
_NUMBER = "0|[1-9][0-9]{0,19}"
_UPLOAD = rf"_(?:(?P<attachment>{_NUMBER})_(?P<file>.+)|(?P<entry>text\.html|link\.html))\Z"
_ANONYMOUS_CANVAS = re.compile(rf"(?P<late>LATE_)?(?P<id>anon_[A-Za-z0-9]+){_UPLOAD}", re.DOTALL)
# A lookahead, so that it finds each place where the ids could start.
_CANVAS_IDS = re.compile(rf"(?=(?P<late>_LATE|_late)?_(?P<id>{_NUMBER}){_UPLOAD})", re.DOTALL)
# Canvas puts a name into lower case, and drops its spaces and punctuation.
_CANVAS_NAME = re.compile(r"[a-z0-9_\x80-\U0010ffff]*")
# Canvas numbers all the files of a whole site, so the 2 of `2_loops.py` is no attachment's id.
_MIN_ATTACHMENT = 100


class Attempt(NamedTuple):
    """One of the times that a learner handed in. `name` is the start that the names of its files share.

    `time` is None if it cannot be read. `assignment` is the assignment's title, if the names have it.
    """

    name: str
    time: datetime | None
    assignment: str = ""


class Owner(NamedTuple):
    """The parts of a file's name in a download: who handed it in, and what they called the `file`.

    `prefix` is the part that the LMS wrote, and starts the name of their feedback file. `upload` grows with
    each upload, if the LMS numbers them. `is_unambiguous` is false if the name can be parsed in more than one
    way, and `review_reason` is set if the gradebook did not settle which. `attempt` is set if the download
    keeps attempts apart, and `is_work` is false for a file that the LMS wrote about one.
    """

    name: str
    id: str
    prefix: str
    file: str
    late: bool | None = None
    upload: int | None = None
    is_unambiguous: bool = True
    review_reason: str = ""
    attempt: Attempt | None = None
    is_group: bool = False
    is_work: bool = True


class ClassList(Protocol):
    """What the teacher's gradebook knows about the class."""

    def name_of(self, user_id: str) -> str | None:
        """The name that goes with this id, or None if the sheet lacks it."""

    def rows_named(self, name: str) -> list[int]:
        """The rows that a file or folder with this name could belong to."""


class NamingScheme(NamedTuple):
    """How one LMS names the files of a download. `owner` parses a name, or gives None if it does not fit."""

    system: System
    owner: Callable[[str], Owner | None]
    has_folders: bool = False


def is_canvas_name(in_download: str, in_sheet: str | None) -> bool:
    """Whether `in_download` is how Canvas writes the gradebook's name `in_sheet` in a file name."""
    return in_sheet is not None and _letters(in_download) == _letters(in_sheet)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def parse_moodle(name: str) -> Owner | None:
    """Parse `Name_12_assignsubmission_file_FILE`. A name has no underscore, so the first marker counts."""
    if not (found := _MOODLE.fullmatch(name)):
        return None
    prefix = name.partition("_assignsubmission_")[0] + "_assignsubmission_file_"
    return Owner(found["name"], found["id"] or "", prefix, found["file"] or "")


def parse_anonymous_canvas(name: str) -> Owner | None:
    found = _ANONYMOUS_CANVAS.match(name)
    return _canvas_owner(found, found["id"]) if found else None


def parse_canvas(class_list: ClassList | None, name: str) -> Owner | None:
    """Parse `name[_LATE]_USER_ATTACHMENT_FILE`, which may be ambiguous.

    `team_12_345_9001_leap.py` is user 345's for the group "Team_12", or user 12's `9001_leap.py`.
    """
    readings: dict[str, Owner] = {}
    first = None
    for found in _CANVAS_IDS.finditer(name):
        owner = _canvas_owner(found, name[: found.start()])
        is_listed = class_list is not None and class_list.name_of(owner.id) is not None
        is_likely = is_listed or owner.upload is None or owner.upload >= _MIN_ATTACHMENT
        if first is None:
            first = found.start()
        elif not is_likely or not _CANVAS_NAME.fullmatch(name, first, found.start()):
            continue
        readings.setdefault(owner.id, owner)
    if len(readings) <= 1:
        return next(iter(readings.values()), None)
    owners = list(readings.values())
    if class_list and (confirmed := _confirmed_owner(owners, class_list)):
        return confirmed._replace(is_unambiguous=False)
    review_reason = (
        f"The name of this file does not say whether Canvas's user {' or '.join(list(readings)[:3])} handed "
        f"it in. {'Look it up in Canvas' if class_list else 'Add --gradebook, which can tell'}."
    )
    # Give it no id, and a prefix with which Canvas would not deliver the feedback to anybody.
    prefix = name.replace("_", " ") + " "
    return owners[0]._replace(
        name=name, id="", prefix=prefix, is_unambiguous=False, review_reason=review_reason
    )


def _confirmed_owner(owners: list[Owner], class_list: ClassList) -> Owner | None:
    """The one reading of an ambiguous name that the gradebook confirms, if any.

    It is not enough that the id is in the gradebook, since a learner can put any id into a file's name.
    """
    listed = [one for one in owners if class_list.name_of(one.id) is not None]
    named = [one for one in listed if is_canvas_name(one.name, class_list.name_of(one.id))]
    first, second, *more = owners
    if named:
        return named[0] if len(listed) == 1 else None
    # In the first reading this id would be the attachment's, which a learner cannot choose, so it is no fake.
    return second if not more and second in listed and second.id == str(first.upload) else None


def _canvas_owner(found: re.Match[str], name: str) -> Owner:
    """Build an Owner from a match of the ids, and the learner's `name` that came before them."""
    file = found["file"] or found["entry"]
    upload = int(found["attachment"]) if found["attachment"] else None
    prefix = found.string.removesuffix(file)
    return Owner(name or found["id"], found["id"], prefix, file, bool(found["late"]), upload)
