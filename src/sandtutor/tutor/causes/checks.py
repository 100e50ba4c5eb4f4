"""Feedback for a check. The headline describes the failing test, and the best-supported cause explains it.

The order is: a repair that an experiment proved, a repair that only helped, what the failure itself shows,
and then a likely pattern. If there is none, the feedback says what was observed and asks a question.
"""

import re

from msgspec.structs import replace

from sandtutor.tutor.causes import (
    crashes,
    headlines,
    limits,
    patterns,
    regularities,
    repairs,
    resources,
    values,
)
from sandtutor.tutor.causes.wording import Diagnosis, all_passed_headline, join_words, quote, where
from sandtutor.tutor.evidence import Evidence, FailingTest, Place
from sandtutor.tutor.feedback import Feedback

_NOT_WRITTEN = ("unfinished_function", "missing_definition", "missing_attribute")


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
        return _too_slow(evidence)
    count = len(tests.unjudged or ())
    return Feedback(
        headline=f"No test failed, but {count} test{'s' * (count > 1)} could not be judged.",
        explanation="That is a limit of this checker, and does not mean that your code is wrong. "
        f"Ask your teacher to look at {'them' if count > 1 else 'it'}.",
        cause="unjudged",
    )


def runs_on_import(evidence: Evidence) -> Feedback | None:
    """The file asked for input or exited while the tests were importing it."""
    raised = evidence.raised
    if not evidence.import_failed or not raised or raised.type not in ("EOFError", "SystemExit"):
        return None
    place = Place(evidence.frames[-1].file, evidence.frames[-1].line) if evidence.frames else evidence.place
    does = "asks for input" if raised.type == "EOFError" else "ends the program"
    return Diagnosis(
        "runs_on_import",
        place,
        "The tests import your file to get at its functions, and that runs every line outside a function.",
        'Put the lines that are only for running it yourself under `if __name__ == "__main__":`.',
        (
            "Importing a file runs it from top to bottom.",
            "Find the lines of your file that are outside every function.",
            f"Look at {where(evidence, place)}, and at the lines that use its result.",
        ),
        "Which lines should run only when you start the file yourself?",
    ).with_headline(f"Your file {does} on {where(evidence, place)}, before any test can start.")


def proven(evidence: Evidence) -> Feedback | None:
    """An experiment found an edit, or two, with which every test passes."""
    repair = evidence.experiments and evidence.experiments.repair
    if not repair or not repair.proven:
        return None
    found = _apparent_cause(evidence)
    if found and resources.ran_out_of_input(evidence):
        found = found._replace(observed=resources.unanswered_input(evidence))
    feedback = repairs.diagnose(evidence, repair, found).with_headline(headlines.of_failure(evidence))
    return replace(feedback, proven=True)


def failed(evidence: Evidence) -> Feedback:
    """The last resort for a check, so it always returns feedback."""
    if not evidence.result.test_results.failures:
        return Feedback(headline="No test ran.", explanation="The exercise skipped every one of them.")
    test, found = evidence.test, _apparent_cause(evidence)
    repair = evidence.experiments and evidence.experiments.repair
    if repair and not (found and found.cause in _NOT_WRITTEN):
        found = repairs.diagnose(evidence, repair, found)
    if not found:
        found = patterns.Patterns(evidence, test).likely() if test else patterns.without_a_test(evidence)
    return (found or regularities.diagnose(evidence) or _unknown(evidence)).with_headline(
        headlines.of_failure(evidence)
    )


def _too_slow(evidence: Evidence) -> Feedback:
    return Diagnosis(
        "too_slow",
        Place(evidence.entry),
        "The tests that ran took so long that there was no time for the rest.",
        "",
        (
            "Think about how the work grows as the input gets larger.",
            "Look for something that is worked out more than once.",
            "Start with the lines inside your innermost loop.",
        ),
        "Which step is repeated most often?",
    ).with_headline("Your code is too slow for the whole check.")


def _apparent_cause(evidence: Evidence) -> Diagnosis | None:
    """The cause that the failure shows without any experiment, such as an exception or a missing function."""
    test = evidence.test
    certain = test and (_missing_definition(evidence, test) or patterns.Patterns(evidence, test).certain())
    return certain or limits.diagnose(evidence) or crashes.diagnose(evidence)


def _missing_definition(evidence: Evidence, test: FailingTest) -> Diagnosis | None:
    if not (missing := headlines.missing_name(evidence, test)):
        return None
    owner, _, attribute = missing.rpartition(".")
    if owner and _only_reads(test, attribute):
        return _missing_attribute(evidence, f"`{quote(owner, 40)}`", f"`{quote(attribute, 40)}`")
    name = f"`{quote(missing, 60)}`"
    findings = evidence.experiments.findings if evidence.experiments else ()
    own = [
        f"`{quote(finding.function, 40)}`"
        for finding in findings
        if finding.kind == "defined" and "." not in missing
    ]
    return Diagnosis(
        "missing_definition",
        Place(evidence.entry),
        f"The test uses {name}, but your file defines nothing of that name.",
        f"It has {join_words(own[:5])}." if own else "",
        (
            "Read the task again, and list the names that it asks for.",
            "Spelling and capitals count, and a definition inside another one is hidden.",
            f"Look for a definition of {name} in {evidence.entry}.",
        ),
        f"Which part of your file is meant to be {name}?",
    )


def _only_reads(test: FailingTest, attribute: str) -> bool:
    """Whether the test reads `attribute` from an object, so that it should have been stored on `self`.

    That is not so if the test calls it, or reads it from the class.
    """
    uses = re.findall(rf"\.{attribute}\b *(\(?)", f"{test.setup}\n{test.failure.call}")
    return bool(uses) and not any(uses) and "' object has no" in (test.failure.message or "")


def _missing_attribute(evidence: Evidence, owner: str, name: str) -> Diagnosis:
    return Diagnosis(
        "missing_attribute",
        Place(evidence.entry),
        f"The test reads {name} from your {owner} object, which has no attribute of that name.",
        "An object keeps only what its methods store on `self`, starting with `__init__`. A parameter or "
        "a plain variable is gone when its method ends.",
        (
            "Read the task again, and list what each object has to remember.",
            "Find each line that stores something on `self`. Spelling and capitals count.",
            f"In {owner}, look at what `__init__` stores.",
        ),
        f"Which line is meant to give a new {owner} its {name}?",
    )


def _unknown(evidence: Evidence) -> Diagnosis:
    """No cause was found: say what was observed, and ask a question."""
    place, test = Place(evidence.entry), evidence.test
    if not test:
        hints = (
            "The hidden tests try other inputs that the task allows.",
            "Read the task again, and note each rule and each special case in it.",
            "Try the smallest input, one at the very edge of a rule, and one with repeats.",
        )
        question = "Which kinds of input does the task allow that you have not tried?"
        return Diagnosis(None, place, "", "", hints, question)
    expected, actual = map(values.read, (test.failure.expected, test.failure.actual))
    observed = []
    if expected and actual and patterns.has_other_order(expected, actual):
        order = "the opposite" if patterns.is_backwards(expected, actual) else "another"
        observed.append(f"You have the right items, but in {order} order.")
    elif expected and actual and expected.kind != actual.kind and "value" not in (expected.kind, actual.kind):
        observed.append(f"Yours is {values.named(actual)}, where the test expects {values.named(expected)}.")
    findings = evidence.trace.findings if evidence.trace and not test.runs_program else ()
    answers = [
        where(evidence, Place(finding.file, finding.line))
        for finding in findings
        if finding.kind == "answered"
    ]
    if step := patterns.Patterns(evidence, test).first_wrong_output():
        answers = [where(evidence, Place(step.file, step.line))]
        observed.append(f"The first line that differs was printed on {answers[0]}.")
    elif answers:
        observed.append(f"The call ended on {answers[0]}.")
    hints = (
        "Work this test out by hand, and write down each step.",
        "Go through your code with the same input, and write down each variable as it changes.",
        f"Go back from {answers[0] if answers else 'the end'} to the first step at which the two differ.",
    )
    question = "At which step does your code first differ from what you did by hand?"
    return Diagnosis(None, place, " ".join(observed), "", hints, question)
