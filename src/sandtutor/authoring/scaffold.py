"""Writes exercise folders: the example of `exercise new`, and those that other commands make."""

import keyword
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path

import msgspec

from sandtutor import text
from sandtutor.errors import UsageError

_RESERVED_MODULES = {
    "conftest",
    "hidden",
    "solution",
    "alternatives",
    "numpy",
    "pandas",
    "pytest",
    "matplotlib",
}
_MANIFEST = """\
format = 1
title = {title}
files = ["{module}.py"]  # What the learner writes. The first is the entry point.

[[case]]
call = "double(2)"
returns = "4"

[[case]]
call = "double(-1.5)"
returns = "-3.0"
hidden = true

# A case with no `call` runs the program:
#
# [[case]]
# stdin = "2\\n"
# stdout = "4\\n"
"""
_TEST = """\
from {module} import double


def test_{name}():
    assert double({given}) == {wanted}
"""


def write_scaffold(folder: Path) -> dict[str, str]:
    """Write a small working exercise, and return each file's purpose by its name."""
    check_is_free(folder)
    name = folder.resolve().name
    module, title = module_name(name), " ".join(re.findall(r"[^\W_]+", name)).capitalize() or "Exercise"
    files = {
        "exercise.toml": (
            "the settings, and simple tests",
            _MANIFEST.format(title=msgspec.json.encode(title).decode(), module=module),
        ),
        "README.md": ("the task", f"# {title}\n\nWrite `double(number)`, which returns twice the number.\n"),
        f"{module}.py": ("what the learner starts from", "def double(number):\n    pass\n"),
        f"solution/{module}.py": ("your answer", "def double(number):\n    return 2 * number\n"),
        f"test_{module}.py": (
            "pytest tests, if cases are not enough",
            _TEST.format(module=module, name="zero", given=0, wanted=0),
        ),
        "hidden/test_more.py": (
            "tests that learners never see",
            _TEST.format(module=module, name="a_large_number", given=500, wanted=1000),
        ),
    }
    write_folder(folder, {path: content for path, (_, content) in files.items()})
    return {path: purpose for path, (purpose, _) in files.items()}


def check_is_free(folder: Path) -> None:
    """Raise UsageError unless the folder is empty, or is new and can be created."""
    if sys.platform == "win32" and (device := next(filter(text.is_device, folder.parts), None)):
        raise UsageError(f"Windows keeps the name {device} for a device. Name another folder.")
    if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} exists already. Name a new folder, or an empty one.")
    places = (folder, *folder.absolute().parents)
    above = next((path for path in places if path.exists()), places[-1])  # A drive may not exist.
    if not above.is_dir() or not os.access(above, os.W_OK):
        raise UsageError(f"{folder} cannot be made: {above} is not a folder that you may write in.")


def write_folder(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Write the files into a new or empty folder.

    exercise.toml is written last, so a folder that was left incomplete does not load as an exercise.
    """
    check_is_free(folder)
    for path in sorted(files, key=lambda path: path == "exercise.toml"):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        content = files[path]
        with (folder / path).open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)


def module_name(folder: str) -> str:
    """A module name made from a folder's name, which shadows no other module and is not a test's name."""
    name = "_".join(re.findall("[a-z0-9]+", folder.lower()))[:40]
    taken = sys.stdlib_module_names | _RESERVED_MODULES
    is_usable = name.isidentifier() and not keyword.iskeyword(name) and name not in taken
    return name if is_usable and not text.is_device(name) and "test" not in name.split("_") else "answer"
