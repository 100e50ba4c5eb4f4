"""Runs the program with other numbers of people, so that typed-in answers do not pass."""

import re
from pathlib import Path


def test_other_numbers_of_people(capsys):
    source = Path("picnic.py").read_text(encoding="utf-8")
    for old, new in (("5", "10"), ("7", "6")):
        source = re.sub(rf"(?m)^((?:adults|children)\b[^#\n]*?)\b{old}\b", rf"\g<1>{new}", source, count=1)
    names = {"__name__": "__main__"}
    exec(source, names)
    found = (names.get("sandwiches"), names.get("cost"), *capsys.readouterr().out.split())
    if found != (42, 168, "Sandwiches:", "42", "Cost:", "168"):
        raise AssertionError(
            "With 10 adults and 6 children, there should be 42 sandwiches, which cost 168. "
            "Work both out from `adults` and `children`, and print your variables."
        )
