"""Advice that depends on where the learner reads the feedback. Only this may name a command-line flag.

terminal   They run `sandtutor` themselves, so they can add a flag.
page       They use our page, or someone else's through the HTTP API. They choose the files and the input, and
           get back the files that a run writes. The limits were set when the server started.
file       They have a feedback file from `grade` or Gradescope. Only the files that the exercise names, and
           the modules that those import, were run. They can hand in again, or ask their teacher.

Add a table to `audiences.toml`, use its name as a field in other wording, and pass `advice` as the fields.
"""

from sandtutor.text import command
from sandtutor.tutor.causes.wording import Wording, quote
from sandtutor.tutor.evidence import Evidence

WORDING = Wording(__file__)
_LIMIT_FLAGS = {
    "cpu_limit": "--cpu-seconds",
    "wall_limit": "--wall-seconds",
    "memory_limit": "--memory-mb",
    "output_limit": "--output-kb",
    "disk_limit": "--disk-mb",
}


def advice(evidence: Evidence) -> dict[str, str]:
    """Each piece of advice by its name, in the version for this review's reader."""
    name = command(quote(evidence.raised.subject)) if evidence.raised else ""
    flag = _LIMIT_FLAGS.get(evidence.limit or "")
    return {key: WORDING.say(f"{key}.{evidence.audience}", name=name, flag=flag) for key in WORDING.tables}
