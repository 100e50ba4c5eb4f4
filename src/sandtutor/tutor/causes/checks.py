"""Feedback for a check. The headline describes the failing test, and the best-supported cause explains it.

The order is: a repair that an experiment proved, a repair that only helped, what the failure itself shows,
a likely pattern, and what the program does on many inputs. If there is none, the feedback says what was
observed and asks a question.
"""

import re

from msgspec.structs import replace

from sandtutor.execution.traces import CodeFinding
from sandtutor.tutor.causes import (
    crashes,
    drawings,
    headlines,
    limits,
    patterns,
    regularities,
    repairs,
    values,
)
from sandtutor.tutor.causes.wording import Diagnosis, Wording, all_passed_headline, join_words, quote, where
from sandtutor.tutor.evidence import Evidence, FailingTest, Place, Repair
from sandtutor.tutor.feedback import Feedback

_WORDS = Wording(__file__)
_NOT_WRITTEN = ("unfinished_function", "missing_definition", "missing_attribute")
_CALL_DOES_NOT_FIT = re.compile(r"(\w+)\(\) (takes|missing|got) ")


def all_passed(evidence: Evidence) -> Feedback | None:
    if evidence.result.status != "passed":
        return None
    return Feedback(headline=all_passed_headline(evidence.result.test_results.passed))


def undecided(evidence: Evidence) -> Feedback | None:
    """No test failed, but some could not be judged, or there was no time left to run them."""
    tests = evidence.result.test_results
    if not tests.is_undecided or evidence.import_failed:
        return None
    if evidence.ran_out_of_time:
        return _WORDS.feedback("too_slow", Place(evidence.entry))
    count = len(tests.unjudged or ())
    return replace(
        _without_hints(f"unjudged.{'more' if count > 1 else 'one'}", count=count), cause="unjudged"
    )


def runs_on_import(evidence: Evidence) -> Feedback | None:
    """The file asked for input or exited while the tests were importing it."""
    raised = evidence.raised
    if not evidence.import_failed or not raised or raised.type not in ("EOFError", "SystemExit"):
        return None
    place = Place(evidence.frames[-1].file, evidence.frames[-1].line) if evidence.frames else evidence.place
    return _WORDS.feedback(f"runs_on_import.{raised.type}", place, where=where(evidence, place))


def proven(evidence: Evidence) -> Feedback | None:
    """An experiment found a small repair with which every test passes."""
    repair = evidence.experiments and evidence.experiments.repair
    if not repair or not repair.proven:
        return None
    found = repairs.diagnose(evidence, repair, _apparent_cause(evidence) or _pattern_in(evidence, repair))
    return replace(
        found.with_headline(headlines.of_failure(evidence)), proven=repairs.is_about(found, repair)
    )


def failed(evidence: Evidence) -> Feedback:
    """The last resort for a check, so it always returns feedback."""
    if not evidence.result.test_results.failures:
        return _without_hints("no_test_ran")
    test, found = evidence.test, _apparent_cause(evidence)
    repair = evidence.experiments and evidence.experiments.repair
    if repair and not (found and found.cause in _NOT_WRITTEN):
        found = repairs.diagnose(evidence, repair, found)
    elif found and evidence.raised and evidence.regularity and evidence.regularity.split:
        # Other runs showed which kind of input it crashes on.
        regular = regularities.diagnose(evidence)
        found = found._replace(why=f"{found.why} {regular.observed if regular else ''}".strip())
    if not found:
        found = patterns.Patterns(evidence, test).likely() if test else patterns.without_a_test(evidence)
    found = found or drawings.diagnose(evidence) or regularities.diagnose(evidence) or _unknown(evidence)
    return found.with_headline(headlines.of_failure(evidence))


def _without_hints(key: str, **fields: object) -> Feedback:
    headline, explanation = (_WORDS.say(f"{key}.{part}", **fields) for part in ("headline", "explanation"))
    return Feedback(headline=headline, explanation=explanation)


def _apparent_cause(evidence: Evidence) -> Diagnosis | None:
    """The cause that the failure shows without any experiment, such as an exception or a missing function."""
    test = evidence.test
    certain = test and (_missing_definition(evidence, test) or patterns.Patterns(evidence, test).certain())
    return certain or limits.diagnose(evidence) or _wrong_parameters(evidence) or crashes.diagnose(evidence)


def _pattern_in(evidence: Evidence, repair: Repair) -> Diagnosis | None:
    """A pattern at the line of a guided repair. It names the mistake more exactly than the repair can."""
    found = evidence.test and not repair.is_slip and patterns.Patterns(evidence, evidence.test).likely()
    return found if found and found.place == repair.place else None


def _definitions(evidence: Evidence) -> list[CodeFinding]:
    return (
        [one for one in evidence.experiments.findings if one.kind == "defined"]
        if evidence.experiments
        else []
    )


def _wrong_parameters(evidence: Evidence) -> Diagnosis | None:
    """The test's own call did not fit the learner's function, so no line of that ran."""
    raised = evidence.raised
    called = raised and raised.type == "TypeError" and _CALL_DOES_NOT_FIT.search(raised.message)
    if not called or evidence.frames:
        return None
    found = [one for one in _definitions(evidence) if one.function == called[1]]
    if len(found) != 1:
        return None
    place = Place(found[0].file, found[0].line)
    names = {"where": where(evidence, place), "function": f"`{quote(called[1], 40)}`"}
    return _WORDS.diagnosis(f"wrong_parameters.{called[2]}", place, **names)


def _missing_definition(evidence: Evidence, test: FailingTest) -> Diagnosis | None:
    if not (missing := headlines.missing_name(evidence, test)):
        return None
    place = Place(evidence.entry)
    owner, _, attribute = missing.rpartition(".")
    if owner and _only_reads(test, attribute):
        names = {"owner": f"`{quote(owner, 40)}`", "name": f"`{quote(attribute, 40)}`"}
        return _WORDS.diagnosis("missing_attribute", place, **names)
    own = [f"`{quote(one.function, 40)}`" for one in _definitions(evidence) if not owner]
    names = {"name": f"`{quote(missing, 60)}`", "others": join_words(own[:5]), "file": evidence.entry}
    return _WORDS.diagnosis("missing_definition" + ".others" * bool(own), place, **names)


def _only_reads(test: FailingTest, attribute: str) -> bool:
    """Whether the test reads `attribute` from an object, so that it should have been stored on `self`.

    That is not so if the test calls it, or reads it from the class.
    """
    uses = re.findall(rf"\.{attribute}\b *(\(?)", f"{test.setup}\n{test.failure.call}")
    return bool(uses) and not any(uses) and "' object has no" in (test.failure.message or "")


def _unknown(evidence: Evidence) -> Diagnosis:
    """No cause was found: say what was observed, and ask a question."""
    place, test = Place(evidence.entry), evidence.test
    if not test:
        return _WORDS.diagnosis("unknown.hidden", place, observed="")
    expected, actual = map(values.read, (test.failure.expected, test.failure.actual))
    observed = []
    if expected and actual and patterns.has_other_order(expected, actual):
        is_backwards = patterns.is_backwards(expected, actual)
        observed.append(_WORDS.say("unknown.opposite_order" if is_backwards else "unknown.other_order"))
    elif expected and actual and expected.kind != actual.kind and "value" not in (expected.kind, actual.kind):
        kinds = {"actual": values.named(actual), "expected": values.named(expected)}
        observed.append(_WORDS.say("unknown.other_type", **kinds))
    if step := patterns.Patterns(evidence, test).first_wrong_output():
        observed.append(_WORDS.say("unknown.printed", where=where(evidence, Place(step.file, step.line))))
    return _WORDS.diagnosis("unknown", place, observed=" ".join(observed))
