"""Explains a program that printed nothing, or left a file empty, where a test expected text."""

from sandtutor.tutor.causes.wording import Diagnosis, Wording, quote, where
from sandtutor.tutor.evidence import Evidence, FailingTest, Place

_WORDS = Wording(__file__)


def no_output(evidence: Evidence, test: FailingTest) -> Diagnosis:
    """Find why nothing was printed: a value stands alone, or `print` is not called or not reached."""

    def at(cause: str, place: Place) -> Diagnosis:
        return _WORDS.diagnosis(cause, place, where=where(evidence, place))

    findings = evidence.experiments.findings if evidence.experiments else ()
    trace = evidence.trace
    ran = {Place(step.file, step.line) for step in trace.steps} if trace else set()
    prints = [Place(finding.file, finding.line) for finding in findings if finding.kind == "prints"]
    for finding in findings:
        place = Place(finding.file, finding.line)
        # Any other text that stands alone may be meant as a comment.
        is_wanted = finding.kind == "lone_text" and finding.name in (test.failure.expected or "")
        if is_wanted or (finding.kind == "lone_value" and place in ran):
            return at("value_not_printed", place)
        if finding.kind == "print_not_called" and place in ran:
            return at("print_not_called", place)
    if prints and trace and not trace.cut and not any("print" in evidence.text_at(place) for place in ran):
        return at("print_not_reached", prints[0])
    whole = Place(evidence.entry)
    lines = (line.strip() for code in evidence.code.values() for line in code.split("\n"))
    if all(not line or line.startswith("#") for line in lines):
        return at("no_output.only_comments", whole)
    found = at("no_output.blank", prints[0])._replace(place=whole) if prints else at("no_output", whole)
    has_asked = test.runs_program and test.printed.strip()
    return found._replace(observed=_WORDS.say("asked.observed")) if has_asked else found


def empty_file(evidence: Evidence, file: str) -> Diagnosis:
    return _WORDS.diagnosis("empty_file", Place(evidence.entry), name=quote(file, 60))
