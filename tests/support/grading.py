"""Builds the files that a teacher downloads from an LMS, grades them, and reads the grades."""

import contextlib
import csv
import io
import json
import zipfile

from sandtutor import Policy, classroom
from tests.support.exercises import write

RIGHT = "def is_leap(year):\n    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)\n"
WRONG = "def is_leap(year):\n    return year % 4 == 0\n"  # 6 of the 8 tests of leap-year.


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    """Return a zip of these files, as bytes. A name may be a ZipInfo."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def notebook(*cells, language="python"):
    """Return the text of a notebook with these code cells, after one Markdown cell."""
    cells = [
        {"cell_type": "code", "metadata": {}, "source": cell.splitlines(keepends=True)} for cell in cells
    ]
    prose = {"cell_type": "markdown", "metadata": {}, "source": ["This is not Python."]}
    return json.dumps(
        {"cells": [prose, *cells], "metadata": {"language_info": {"name": language}}, "nbformat": 4}
    )


def blackboard_attempt(who, time, files, *, title="HW", comment="None."):
    """Return one attempt's files in a Blackboard download. `who` is `Name (username)`, or a group's name."""
    start = f"{title}_{who.rpartition('(')[2].removesuffix(')')}_attempt_{time}"
    listed = "\n".join(f"\tOriginal filename: {name}\n\tFilename: {start}_{name}\n" for name in files)
    receipt = (
        f"Name: {who}\nAssignment: {title}\nCurrent Grade: Needs Grading\n\nComments:\n{comment}\n\n"
        f"Files:\n{listed or 'No files were attached to this submission.'}\n"
    )
    return {f"{start}.txt": receipt} | {f"{start}_{name}": content for name, content in files.items()}


def rows_in(out):
    """Return the rows of grades.csv in an output folder."""
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def scores_in(out):
    """Return each student's status and score from grades.csv in an output folder."""
    return {row["student"]: (row["status"], row["score"]) for row in rows_in(out)}


def grade(folder, reviewer, files=None, *, exercise="leap-year", hints=0, policy=None, **more):
    """Add `files` to `folder/in`, and grade that folder into `folder/out`."""
    write(folder / "in", files or {})
    request = classroom.GradingOptions(
        str(exercise), folder / "in", folder / "out", policy or Policy(), hints, **more
    )
    return classroom.grade_class(request, reviewer, lambda _: contextlib.nullcontext(lambda _: None))[1]
