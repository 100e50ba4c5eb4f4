"""Turns an assessment's figures and turtle drawings into picture files, for the feedback and the report.

They come from visible tests alone, so a learner may see all of them. A figure is PNG, JPEG or GIF by its
content, and a drawing is SVG that the host writes from checked data.
"""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from sandtutor import text
from sandtutor.classroom.feedback_files import GradedPart
from sandtutor.classroom.out_folder import OutFolder
from sandtutor.execution.pictures import as_file
from sandtutor.result import Drawing
from sandtutor.tutor.assessment import FIGURE_ENDINGS, Assessment

_CAPTIONS = {"figure": "your figure", "drawing": "your drawing", "expected": "the expected drawing"}


class Picture(NamedTuple):
    """One picture. `name` is ours, and ends its file's name. It is from the `test` with this name.

    `kind` is "figure", "drawing" or "expected". `description` is for someone who cannot see it.
    """

    kind: str
    name: str
    test: str
    description: str
    media_type: str
    data: bytes


def of(assessment: Assessment) -> Iterator[list[Picture]]:
    """Yield the pictures, in the sets that belong side by side."""
    for number, one in enumerate(assessment.drawings, 1):
        pair = {"drawing": one.drawing, "expected": one.expected}
        yield [_drawn(kind, number, one.test, drawing) for kind, drawing in pair.items() if drawing]
    figures = []
    for number, figure in enumerate(assessment.figures, 1):
        test, file = figure.test, figure.file
        if ending := FIGURE_ENDINGS.get(file.media_type):
            name, description = f"figure-{number}{ending}", text.shorten(file.name, 100)
            figures.append(Picture("figure", name, test, description, file.media_type, file.data or b""))
    yield from filter(None, [figures])


def write_beside(out: OutFolder, feedback_name: str, parts: Sequence[GradedPart]) -> list[str]:
    """Write a learner's pictures beside their feedback file. Returns the block that names them, if any."""
    lines = []
    for place, part in enumerate(parts, 1):
        label = f"part{place}-" * (len(parts) > 1)
        for picture in itertools.chain.from_iterable(of(part.assessment) if part.assessment else ()):
            name = out.feedback_name(PurePosixPath(feedback_name).stem, f"-{label}{picture.name}")
            out.write(name, [picture.data])
            test = text.shorten(" ".join(picture.test.split()), 100)
            lines.append(f"  {PurePosixPath(name).name}: {_CAPTIONS[picture.kind]}, in the test {test}")
    return ["\n".join(["Pictures, beside this file", *lines])] if lines else []


def _drawn(kind: str, number: int, test: str, drawing: Drawing) -> Picture:
    file = as_file(drawing, f"{kind}-{number}.svg")
    return Picture(kind, file.name, test, drawing.description, file.media_type, file.data or b"")
