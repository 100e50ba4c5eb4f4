"""Feedback for notebooks: finds the notebook cell behind a failure, and names lines by cell."""

import re
import textwrap

from msgspec.structs import replace

from sandtutor.execution.outcome import Outcome
from sandtutor.execution.reports import CellFailed
from sandtutor.lazy_regex import lazy_regex
from sandtutor.notebook import cells
from sandtutor.result import ProgramError
from sandtutor.tutor.evidence import Evidence
from sandtutor.tutor.feedback import Feedback

_MAGIC = lazy_regex(
    r"^([ \t]*)(?:(?:%%?[a-z]|![^=]|\?).*|[\w, ]{1,99}= *[%!].*|[\w.]{1,99}\?\??)$", re.MULTILINE
)


def cell_behind(outcome: Outcome, missing: str, *, runs_program: bool) -> Outcome | None:
    """The outcome of the failed notebook cell that explains a failed test, if there is one.

    That is a cell which defines the `missing` name, or any failed cell if the test runs the whole notebook.
    """
    for failed in outcome.failed_cells if not outcome.limit else ():
        frames = tuple(
            one for one in failed.frames if one.file in outcome.submission.sources and one.line > 0
        )
        if frames and (runs_program or _defines(outcome, failed, missing)):
            file = frames[0].file
            other = None if file == outcome.submission.entry else file
            error = ProgramError(failed.type, failed.message, frames[0].line, other)
            return replace(outcome, result=replace(outcome.result, error=error), raised=failed, frames=frames)
    return None


def _defines(outcome: Outcome, failed: CellFailed, name: str) -> bool:
    top = failed.frames[-1]
    found = name and cells.locate(outcome.submission.sources.get(top.file, ""), top.line)
    name = re.escape(name)
    binds = rf"\b(def|class|as|import) +{name}\b|\b{name}\b[\w, ]{{0,99}}=(?!=)"
    return bool(found and re.search(binds, found[1].text))


def code_of_cell(source: str, line: int | None) -> str:
    """Only the Python of the notebook cell that holds `line`, padded so that the line numbers stay the same.

    Source that is not a notebook is returned as it is.
    """
    if not line or not cells.is_notebook(source) or not (found := cells.locate(source, line)):
        return source
    cell = found[1]
    return "\n" * (cell.line - 1) + _MAGIC.sub(r"\1pass", textwrap.dedent(cell.text)) + "\n"


def with_cell_named(evidence: Evidence, feedback: Feedback) -> Feedback:
    """Add a sentence that gives the line by notebook cell, since a notebook has no overall numbering."""
    source = evidence.code.get(feedback.file or "", "")
    found = feedback.line and cells.is_from_ipynb(source) and cells.locate(source, feedback.line)
    if not feedback.line or not found:
        return feedback
    number, cell = found
    sentence = (
        f"Lines are counted through the whole notebook: line {feedback.line} is line "
        f"{feedback.line - cell.line + 1} of code cell {number}."
    )
    return replace(feedback, explanation=f"{feedback.explanation} {sentence}".strip())
