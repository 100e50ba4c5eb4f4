"""Advice: remarks on code that ran, beside the feedback's one cause. It never affects points.

`guest/advice/` reads the source, in a cell that runs none of it. This module chooses among its findings, and
words them from advice.toml. To add a kind, write its rule there, its table here, and a program with a near
miss in tests/tutor/test_code_advice.py.
"""

from msgspec.structs import replace

from sandtutor.execution import reports
from sandtutor.execution.job import Job
from sandtutor.execution.reports import Remark
from sandtutor.execution.spec import cell_spec
from sandtutor.execution.supervisor import Supervisor
from sandtutor.notebook import cells
from sandtutor.runner import Runner
from sandtutor.sandbox.cell import CellLostError
from sandtutor.submission import Submission
from sandtutor.tutor.causes.wording import Wording, quote
from sandtutor.tutor.evidence import Evidence
from sandtutor.tutor.feedback import Advice, Feedback

WORDS = Wording(__file__)
_MAX_CHARACTERS = 100_000
_MAX_MISTAKES, _MAX_NOTES = 3, 2


def find(runner: Runner, evidence: Evidence, feedback: Feedback) -> tuple[Advice, ...]:
    """The advice on the code that `feedback` is about."""
    if sum(map(len, evidence.code.values())) > _MAX_CHARACTERS:
        return ()
    remarks = runner.in_slot(lambda: read(runner, evidence.code, evidence.entry, is_check=evidence.is_check))
    if not remarks:
        return ()
    # Notes on clumsy code would distract from a failure.
    chosen = choose(remarks, feedback, max_notes=_MAX_NOTES * (evidence.result.status == "passed"))
    return tuple(word(remark, evidence.code, evidence.entry) for remark in chosen)


def read(runner: Runner, code: dict[str, str], entry: str, *, is_check: bool) -> list[Remark]:
    """Have a cell read the code. There are no remarks if that reaches a limit."""
    notebooks = {
        file: [(cell.line, cell.text) for cell in cells.split(source)]
        for file, source in code.items()
        if cells.is_notebook(source)
    }
    # The cell needs no files and no packages, so a waiting one will do.
    with runner.backend.start_cell(cell_spec(runner.policy)) as cell:
        supervisor = Supervisor(cell, runner.policy)
        job = Job(Submission(entry, {}, {}, {}))
        supervisor.load(job, role="advice", code=code, cells=notebooks, is_check=is_check)
    for report in supervisor.inbox:
        if isinstance(report, reports.Advised):
            return [remark for remark in report.remarks if remark.file in code]
    if supervisor.return_code is None or (supervisor.loading and not supervisor.loading.fits):
        return []
    raise CellLostError("The cell that reads the code for advice ended without a report.")


def choose(remarks: list[Remark], feedback: Feedback, max_notes: int) -> list[Remark]:
    """The first remark of each cause that the feedback is not about: mistakes first, and then notes."""
    first: dict[str, Remark] = {}
    for remark in remarks:
        first.setdefault(remark.cause, remark)
    told = {
        remark.cause
        for remark in remarks
        if feedback.cause in (remark.cause, *WORDS.table(remark.key).get("same_as", ()))
        or (feedback.cause and remark.file == feedback.file and feedback.line in remark.lines)
    }
    # The order of the tables is the order of importance.
    ranked = [first[cause] for cause in WORDS.tables if cause in first and cause not in told]
    on_each_line = {(remark.file, remark.lines[0]): remark for remark in reversed(ranked)}.values()
    ranked = [remark for remark in ranked if remark in on_each_line]
    notes = [remark for remark in ranked if WORDS.table(remark.key).get("is_note")]
    return [remark for remark in ranked if remark not in notes][:_MAX_MISTAKES] + notes[:max_notes]


def word(remark: Remark, code: dict[str, str], entry: str) -> Advice:
    """Put a remark into words."""
    source, line = code[remark.file], remark.lines[0]
    parts = {"part": f"`{quote(remark.part, 60)}`", "other": f"`{quote(remark.other, 60)}`"}
    words = WORDS.say(f"{remark.key}.text", **parts)
    advice = Advice(remark.cause, line, words, None if remark.file == entry else remark.file)
    if cells.is_from_ipynb(source) and (found := cells.locate(source, line)):
        number, cell = found
        return replace(advice, text=WORDS.say("in_cell", text=words, line=line - cell.line + 1, cell=number))
    return advice


def title() -> str:
    """The heading above the advice."""
    return WORDS.say("title")


def label(advice: Advice) -> str:
    """The place of a piece of advice, to stand before its text: "Line 3", or "Line 3 of shapes.py"."""
    return WORDS.say("line_of_file" if advice.file else "line", line=advice.line, file=advice.file)
