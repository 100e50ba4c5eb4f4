"""The wording for each kind of mistake in a program's logic, whether an experiment or a pattern found it.

To add a kind of mistake that an edit can repair:

1. Write the rule that proposes the edit, in `guest/repair/edits/`.
2. Add a table named after the edit's kind to one of the TOML files in this folder.
3. Add a program with that mistake to REPAIRS in tests/tutor/test_repairs.py.

In a table, `why` says what is wrong, `hint1` and `hint2` are the first two hints, `look_at` ends the third
("On line 4, look at ..."), and `question` is asked. Each may use `{where}`, and the learner's own `{part}`,
`{name}` and `{function}`. Each must be true of every edit of its kind, and none may spell out the edit.
"""

import functools
import tomllib
from importlib import resources

from sandtutor.tutor.causes.wording import Diagnosis, capitalise, quote, where
from sandtutor.tutor.evidence import Evidence, Place


@functools.cache
def table() -> dict[str, dict[str, str]]:
    """The wording from all of the TOML files, by kind of mistake."""
    files = (file for file in resources.files(__name__).iterdir() if file.name.endswith(".toml"))
    return {kind: words for file in files for kind, words in tomllib.loads(file.read_text("utf-8")).items()}


def describe(
    evidence: Evidence,
    kind: str,
    place: Place,
    observed: str = "",
    *,
    function: str,
    part: str = "",
    name: str = "",
) -> Diagnosis:
    """Fill in the wording for a kind of mistake. `part` is the code to quote, by default the whole line."""
    own = {
        "part": f"`{quote(part or evidence.text_at(place), 70).removesuffix(':')}`",
        "name": name if kind == "output_format" else f"`{quote(name, 40)}`",
        "function": f"`{quote(function, 40)}`" if function.isidentifier() else "your code",
        "where": where(evidence, place),
    }
    words = {key: capitalise(text.format(**own)) for key, text in table()[kind].items() if key != "look_at"}
    hint3 = f"On {own['where']}, look at {table()[kind]['look_at'].format(**own)}."
    hints = words["hint1"], words["hint2"], hint3
    return Diagnosis(kind, place, observed, words["why"], hints, words["question"])
