"""docs/security.md lists the trusted files and their sizes truly.

To refresh the sizes: python -m tests.sandbox.test_trusted_files
"""

import re

from tests.support.paths import ROOT

PAGE = ROOT / "docs/security.md"
PACKAGE = ROOT / "src/sandtutor"
# A row names a file or a folder, or else gives the total of the rows above it.
ROW = re.compile(r"^(?P<start>\| (?:\[?`(?P<name>[\w/]+(?:\.py|/))`|in all).*\| )(?P<size>[\d,]+) \|$", re.M)


def files_of(name):
    return [*(PACKAGE / name).rglob("*.py")] if name.endswith("/") else [PACKAGE / name]


def measured_rows(page):
    """Yield each row of the tables with its true size."""
    total = 0
    for row in ROW.finditer(page):
        if row["name"]:
            size = sum(len(file.read_bytes().splitlines()) for file in files_of(row["name"]))
            total += size
        else:
            size, total = total, 0
        yield row, size


def listed_names():
    return [row["name"] for row in ROW.finditer(PAGE.read_text(encoding="utf-8")) if row["name"]]


def test_every_listed_file_exists():
    assert [name for name in listed_names() if not (PACKAGE / name).exists()] == []


def test_every_file_of_the_native_back_end_and_its_lockdown_is_listed():
    required = {file for file in files_of("sandbox/native/") if file.name != "__init__.py"}
    assert PACKAGE / "sandbox/native/forkserver/lockdown.py" in required
    assert required - {PACKAGE / name for name in listed_names()} == set()


def test_no_size_is_off_by_more_than_a_fifth():
    wrong = {
        row["name"] or f"the total {row['size']}": size
        for row, size in measured_rows(PAGE.read_text(encoding="utf-8"))
        if abs(int(row["size"].replace(",", "")) - size) > size / 5
    }
    assert wrong == {}, "Run: python -m tests.sandbox.test_trusted_files"


if __name__ == "__main__":
    text = PAGE.read_text(encoding="utf-8")
    sizes = (size for _, size in measured_rows(text))
    PAGE.write_text(ROW.sub(lambda row: f"{row['start']}{next(sizes):,} |", text), encoding="utf-8")
