"""Reads whose work a file is from the name that an LMS gave it in a download.

Such a name holds the LMS's ids between two parts that a learner may choose: their own or their group's name,
and the file's. Neither may decide the owner. Another LMS needs a function here, and an entry in `kinds`.
"""

import functools
import re
from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol

System = Literal["Canvas", "Moodle"]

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


class Owner(NamedTuple):
    """Who handed in `file`. `upload` grows with each upload, if the LMS says.

    `is_plain` is false if the name could be read in another way, and `doubt` is set if it still can.
    """

    name: str
    id: str
    prefix: str
    file: str
    late: bool | None = None
    upload: int | None = None
    is_plain: bool = True
    doubt: str = ""


class ClassList(Protocol):
    """What the teacher's sheet knows of the class."""

    def name_of(self, user: str) -> str | None:
        """The name that goes with this id, or None if the sheet lacks it."""

    def rows_named(self, name: str) -> list[int]:
        """The rows that a file or folder with this name could belong to."""


class Kind(NamedTuple):
    """A way to name the files of a download. `owner` gives None for a name that does not follow it."""

    system: System
    owner: Callable[[str], Owner | None]
    has_folders: bool = False


def kinds(class_list: ClassList | None) -> list[Kind]:
    return [
        Kind("Moodle", _in_moodle, has_folders=True),
        Kind("Canvas", _in_anonymous_canvas),
        Kind("Canvas", functools.partial(_in_canvas, class_list)),
    ]


def is_canvas_name(in_download: str, in_sheet: str | None) -> bool:
    """Whether Canvas would make `in_download` of the name in its gradebook."""
    return in_sheet is not None and _letters(in_download) == _letters(in_sheet)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _in_moodle(name: str) -> Owner | None:
    """Moodle allows no underscore in a learner's or group's name, so the first marker is its own."""
    if not (found := _MOODLE.fullmatch(name)):
        return None
    prefix = name.partition("_assignsubmission_")[0] + "_assignsubmission_file_"
    return Owner(found["name"], found["id"] or "", prefix, found["file"] or "")


def _in_anonymous_canvas(name: str) -> Owner | None:
    found = _ANONYMOUS_CANVAS.match(name)
    return _canvas_owner(found, found["id"]) if found else None


def _in_canvas(class_list: ClassList | None, name: str) -> Owner | None:
    """`team_12_345_9001_leap.py` is user 345's for "Team_12", or user 12's `9001_leap.py`."""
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
    if class_list and (settled := _settled(owners, class_list)):
        return settled._replace(is_plain=False)
    doubt = (
        f"The name of this file does not say whether Canvas's user {' or '.join(list(readings)[:3])} handed "
        f"it in. {'Look it up in Canvas' if class_list else 'Add --gradebook, which can tell'}."
    )
    # No id, and a prefix that Canvas would not deliver to anybody.
    prefix = name.replace("_", " ") + " "
    return owners[0]._replace(name=name, id="", prefix=prefix, is_plain=False, doubt=doubt)


def _settled(owners: list[Owner], class_list: ClassList) -> Owner | None:
    """The one reading that the sheet bears out. That its id is listed is too little: anyone can type one."""
    listed = [one for one in owners if class_list.name_of(one.id) is not None]
    named = [one for one in listed if is_canvas_name(one.name, class_list.name_of(one.id))]
    first, second, *more = owners
    if named:
        return named[0] if len(listed) == 1 else None
    # Were the first reading right, this id would be an attachment's, which no learner chooses.
    return second if not more and second in listed and second.id == str(first.upload) else None


def _canvas_owner(found: re.Match[str], name: str) -> Owner:
    file = found["file"] or found["entry"]
    upload = int(found["attachment"]) if found["attachment"] else None
    prefix = found.string.removesuffix(file)
    return Owner(name or found["id"], found["id"], prefix, file, bool(found["late"]), upload)
