"""Explains the errors that turtle raises."""

import re

from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.wording import Diagnosis


def bad_colour(crash: CrashContext) -> Diagnosis | None:
    """A colour is an unknown name, or three numbers up to 255 while turtle expects them to be up to 1."""
    if name := crash.matches(r"^bad color string: (.+)"):
        return crash.diagnosis("bad_colour", name=repr(name))
    numbers = crash.matches(r"^bad color sequence: [(\[]([\d., ]+)[)\]]$")
    parts = [float(part) for part in numbers.split(", ") if re.fullmatch(r"\d+(\.\d+)?", part)]
    if len(parts) == 3 and 1 < max(parts) <= 255:  # In the other mode, these would have been accepted.
        return crash.diagnosis("bad_colour.mode", numbers=numbers)
    return None
