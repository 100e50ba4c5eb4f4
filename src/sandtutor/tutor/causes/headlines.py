"""Words the headline of a failed check: one sentence about what the failing test expected and got."""

import re

from sandtutor.tutor.causes import limits, resources
from sandtutor.tutor.causes.wording import quote, where
from sandtutor.tutor.evidence import Evidence, FailingTest

_MISSING = re.compile(r"name '(\w+)' is not defined|module '[\w.]+' has no attribute '(\w+)'")
_NO_ATTRIBUTE = re.compile(r"'(\w+)' (?:object )?has no attribute '(\w+)'")
# What pytest and unittest say by themselves. A message that the teacher wrote is kept as it is.
_ONLY_COMPARES = re.compile(r"assert |\w+s differ|[^\n]* (!=|is not) ")
_NOT_RAISED = re.compile(r"DID NOT RAISE (?:<class ')?([\w.]+)|(\w+) not raised")


def of_failure(evidence: Evidence) -> str:
    """The headline for the failing visible test, or for hidden tests if only those failed."""
    test = evidence.test
    if evidence.import_failed:
        sentence = _stopped(evidence, "Your file", " before any test could start")
        return sentence or (test and test.failure.message) or "Your file could not be loaded."
    if not test:
        tests = evidence.result.test_results
        if not tests.passes or tests.unjudged:
            return "Your code does not pass all of the hidden tests."
        return "Your code passes the tests that you can see, but not all of the hidden ones."
    sentence = _of_test(evidence, test)
    if test.setup.strip() and test.failure.call and sentence.startswith(test.failure.call[:20]):
        return f"{_setup_clause(test)}: {sentence}"
    return sentence


def _setup_clause(test: FailingTest) -> str:
    """The words that lead into the headline of a case with a setup, such as "After x = Stack()".

    An indented block means nothing without its line breaks, so it is counted or named, not quoted.
    """
    lines = [line for line in test.setup.strip().splitlines() if line.strip()]
    block = next((at for at, line in enumerate(lines[1:]) if line[0].isspace()), None)
    if block is None:
        return f"After {quote('; '.join(lines), 100)}"
    if _has_title(test):
        return f'In the test "{quote(test.failure.name, 100)}"'
    if not block:
        return f"After {len(lines)} lines of setup"
    return f"After {quote('; '.join(lines[:block]), 100)} and {len(lines) - block} more lines"


def _has_title(test: FailingTest) -> bool:
    """Whether the test's name is a phrase that the teacher wrote, and not its call or a function's name."""
    name, code = quote(test.failure.name).removesuffix("…"), " ".join((test.failure.call or "").split())
    return not test.in_file and not code.startswith(name)


def missing_name(evidence: Evidence, test: FailingTest) -> str:
    """The name, or `Class.attribute`, that the test uses and the learner's code does not define, or ""."""
    if evidence.frames or evidence.import_failed:
        return ""
    if test.missing_name:
        return test.missing_name
    if found := _MISSING.search(test.failure.message or ""):
        return "".join(found.groups(""))
    found = _NO_ATTRIBUTE.search(test.failure.message or "")
    is_own = found and any(re.search(rf"\bclass +{found[1]}\b", code) for code in evidence.code.values())
    return f"{found[1]}.{found[2]}" if found and is_own else ""


def _of_test(evidence: Evidence, test: FailingTest) -> str:
    failure = test.failure
    subject = "Your program" if test.runs_program else quote(failure.call or "Your code", 100)
    if missing_name(evidence, test):
        name = quote(failure.name, 100)
        return f'The test "{name}" could not be tried.' if _has_title(test) else f"{name} could not be tried."
    if failure.expected and failure.call and not evidence.limit:
        wanted = f"raise {test.should_raise}" if test.should_raise else f"give {quote(failure.expected, 60)}"
        sentence = _stopped(evidence, f"{subject} should {wanted}, but your code")
    else:
        sentence = _stopped(evidence, subject)
    return sentence or (_from_a_file(evidence, test) if test.in_file else failure.message) or "A test failed."


def _stopped(evidence: Evidence, subject: str, when: str = "") -> str | None:
    """A sentence about `subject` being ended by a limit, the end of its input or an exception, if it was."""
    if evidence.limit:
        return limits.headline(evidence, subject)
    if resources.ran_out_of_input(evidence):
        return f"{subject} asked for more input than the test types."
    if evidence.raised and evidence.place.line and evidence.raised.type != "SystemExit":
        return f"{subject} stopped on {where(evidence, evidence.place)}{when}: {quote(evidence.raised.type)}."
    return None


def _from_a_file(evidence: Evidence, test: FailingTest) -> str:
    """Put the failure of a pytest or unittest test into plain words."""
    failure = test.failure
    message = failure.message or ""
    if found := _NOT_RAISED.match(message):
        kind = "".join(found.groups("")).rpartition(".")[2]
        return f"{quote(failure.call or 'Your code', 100)} should raise {kind}, but it did not."
    if not failure.expected or not failure.actual or not _ONLY_COMPARES.match(message):
        return message.partition("\n")[0]
    last = evidence.trace.steps[-1] if evidence.trace and not evidence.trace.cut else None
    is_its_value = last and failure.call and failure.actual.startswith(last.value.removesuffix("…") or "?")
    subject = quote(failure.call or "", 100) if is_its_value else None
    if failure.diff:
        return f"{subject or 'Your code'} did not give what {failure.name} expected."
    opening = f"{subject} should give" if subject else f"{failure.name} expected"
    return f"{opening} {quote(failure.expected, 60)}, but your code gave {quote(failure.actual, 60)}."
