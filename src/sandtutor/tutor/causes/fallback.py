"""The feedback that is left if every cause fails: the Result in one sentence. It relies on nothing else."""

from sandtutor.result import Result
from sandtutor.submission import Submission
from sandtutor.tutor.causes.wording import Wording, quote, where
from sandtutor.tutor.evidence import Audience, Evidence
from sandtutor.tutor.feedback import Feedback

_WORDS = Wording(__file__)


def evidence_of(result: Result, submission: Submission, audience: Audience) -> Evidence:
    """Evidence that has only the code and its Result."""
    return Evidence(
        code=submission.sources,
        entry=submission.entry,
        result=result,
        error=result.error,
        unreadable=None,
        blocked_by=(),
        raised=None,
        frames=(),
        limit=None,
        wanted_input=False,
        import_failed=False,
        loop=None,
        recursion=None,
        clashes=(),
        trace=None,
        audience=audience,
    )


def explain(evidence: Evidence) -> Feedback:
    result, error, place = evidence.result, evidence.error, evidence.place
    if result.status == "passed":
        return Feedback(headline=_WORDS.say("passed" if evidence.is_check else "ran"))
    explanation = _WORDS.say("explanation")
    if not error:
        key = "blocked" if result.status == "blocked" else "failed"
        headline = _WORDS.say("undecided" if result.test_results.is_undecided else key)
        return Feedback(headline=headline, explanation=explanation)
    fields = {"where": where(evidence, place), "error": quote(f"{error.type}: {error.message}", 200)}
    headline = _WORDS.say("error_on_line" if place.line else "error", **fields)
    return Feedback(headline=headline, explanation=explanation, file=place.file, line=place.line)
