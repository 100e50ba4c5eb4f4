"""Reads a zip in the layout of the Refactory data set's data.zip (github.com/githubhuyang/refactory)."""

import json
import re
import zipfile
from pathlib import Path
from typing import NamedTuple

from sandtutor import Exercise


class Assignment(NamedTuple):
    """One question of the data set. `tests` pairs each call with its value; `programs` is keyed by path."""

    prelude: str
    tests: list[tuple[str, str]]
    reference: str
    programs: dict[str, str]

    def exercise(self, hidden_from: int | None = None, alternatives=(), **settings: object) -> Exercise:
        """Return it as an Exercise, with the tests from index `hidden_from` on hidden."""
        cases = [
            {"call": call, "returns": value, "hidden": hidden_from is not None and number >= hidden_from}
            for number, (call, value) in enumerate(self.tests)
        ]
        contents = {"given.py": self.prelude, "solution/main.py": self.reference}
        contents |= {f"alternatives/{number}.py": code for number, code in enumerate(alternatives)}
        return Exercise.from_dict(
            {"files": ["main.py"], "prelude": "given.py", "case": cases, "contents": contents, **settings}
        )

    def write_exercise(self, folder: Path) -> None:
        """Write it as an exercise folder. `json.dumps` gives strings that are valid in TOML too."""
        cases = [
            f"[[case]]\ncall = {json.dumps(call)}\nreturns = {json.dumps(value)}"
            for call, value in self.tests
        ]
        (folder / "solution").mkdir(parents=True)
        (folder / "solution/main.py").write_text(self.reference)
        (folder / "given.py").write_text(self.prelude)
        (folder / "exercise.toml").write_text(
            "\n".join(['format = 1\nfiles = ["main.py"]\nprelude = "given.py"', *cases])
        )


def read(path: Path) -> list[Assignment]:
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name).decode() for name in sorted(archive.namelist()) if name[-1] != "/"}
    assignments = []
    for top in sorted({found[0] for name in files if (found := re.match(r".*question_\d+/", name))}):
        own = {name: text for name, text in files.items() if name.startswith(top)}
        calls = [name for name in own if "/ans/input_" in name]
        assignments.append(
            Assignment(
                prelude=own.get(f"{top}code/global.py", ""),
                tests=[(own[name].strip(), own[name.replace("input_", "output_")].strip()) for name in calls],
                reference=next(text for name, text in own.items() if "/code/reference/" in name),
                programs={
                    name: text for name, text in own.items() if re.search("/code/(correct|wrong)/", name)
                },
            )
        )
    return assignments
