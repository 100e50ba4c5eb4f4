"""Words the headline of a failed check: one sentence about what the failing test expected and got."""

import re

from sandtutor.lazy_regex import lazy_regex
from sandtutor.tutor.causes import limits, resources
from sandtutor.tutor.causes.wording import Wording, join_words, quote, where
from sandtutor.tutor.evidence import Evidence, FailingTest

_MISSING = lazy_regex(r"name '(\w+)' is not defined|module '[\w.]+' has no attribute '(\w+)'")
_NO_ATTRIBUTE = lazy_regex(r"'(\w+)' (?:object )?has no attribute '(\w+)'")
_WORDS = Wording(__file__)
_MAX_CODE, _MAX_FRESH_CODE = 100, 400


def of_failure(evidence: Evidence) -> str:
    """The headline for the failing visible test, or for hidden tests if only those failed."""
    test, tests = evidence.test, evidence.result.test_results
    if evidence.import_failed:
        sentence = _stopped(evidence, _WORDS.say("subject.file"), _WORDS.say("stopped.on_import"))
        return sentence or (test and _first_line(test)) or _WORDS.say("not_loaded")
    extent = "only" if tests.passes and not tests.unjudged else "some"
    if not test:
        return _WORDS.say(f"hidden.{extent}")
    sentence, call = _of_test(evidence, test), quote(test.failure.call or "", _MAX_FRESH_CODE)
    if not test.is_fresh:
        is_about_the_call = test.in_setup or (call and sentence.startswith(call[:20]))
        if test.wrong_drawing:  # A setup of several lines is shown below the headline.
            is_about_the_call = "\n" not in test.setup.strip()
            if given := _inputs(test):  # There is no output that would show them.
                sentence = _WORDS.say("setup.given", given=join_words(given), sentence=sentence)
        return _after_setup(test, sentence) if is_about_the_call else sentence
    given = [_WORDS.say("fresh.call", call=call)] * (call not in sentence) + _inputs(test)
    return _WORDS.say(
        "fresh.given" if given else "fresh.called",
        opening=_WORDS.say(f"fresh.{extent}"),
        given=join_words(given),
        sentence=_after_setup(test, sentence),
    )


def _inputs(test: FailingTest) -> list[str]:
    """A phrase for each thing that a case gives the program, apart from its call."""
    typed = _WORDS.say("fresh.then").join(map(repr, test.stdin.splitlines()))
    words = join_words(map(repr, test.args))
    return [
        *[_WORDS.say("fresh.typed", lines=typed)] * bool(typed),
        *[_WORDS.say("fresh.arguments" if test.args[1:] else "fresh.argument", words=words)] * bool(words),
        *(_WORDS.say("fresh.file", name=name, text=repr(text)) for name, text in test.files.items()),
    ]


def _after_setup(test: FailingTest, sentence: str) -> str:
    """Lead into the sentence with the case's setup, if it has one, as in "After x = Stack(): ...".

    An indented block means nothing without its line breaks, so it is counted or named, not quoted.
    """
    lines = [line for line in test.setup.strip().splitlines() if line.strip()]
    block = next((at for at, line in enumerate(lines[1:]) if line[0].isspace()), None)
    if not lines or (test.in_setup and block is not None and not _has_title(test)):
        return sentence
    if block is None:
        form = "during" if test.in_setup else "lines"
    else:
        form = "titled" if _has_title(test) else "partly" if block else "long"
    return _WORDS.say(
        f"setup.{form}",
        code=quote("; ".join(lines[:block]), _MAX_FRESH_CODE if test.is_fresh else _MAX_CODE),
        count=len(lines) - (block or 0),
        name=quote(test.failure.name, _MAX_CODE),
        sentence=sentence,
    )


def _has_title(test: FailingTest) -> bool:
    """Whether the test's name is a phrase that the teacher wrote, and not its call or a function's name."""
    name, code = quote(test.failure.name).removesuffix("…"), " ".join((test.failure.call or "").split())
    return not test.in_file and not test.is_fresh and not code.startswith(name)


def missing_name(evidence: Evidence, test: FailingTest) -> str:
    """The name, or `Class.attribute`, that the test uses and the learner's code does not define, or ""."""
    if evidence.frames or evidence.import_failed:
        return ""
    if test.missing_name:
        return test.missing_name
    if test.in_file and test.error_type not in ("NameError", "AttributeError"):
        return ""  # The test's own message may quote an error that the learner's code raised.
    if found := _MISSING.search(test.failure.message or ""):
        return "".join(found.groups(""))
    found = _NO_ATTRIBUTE.search(test.failure.message or "")
    is_own = found and any(re.search(rf"\bclass +{found[1]}\b", code) for code in evidence.code.values())
    return f"{found[1]}.{found[2]}" if found and is_own else ""


def _of_test(evidence: Evidence, test: FailingTest) -> str:
    failure = test.failure
    call = quote(failure.call or "", _MAX_CODE)
    if missing_name(evidence, test):
        name = quote(failure.name, _MAX_CODE)
        return _WORDS.say("not_tried.titled" if _has_title(test) else "not_tried.plain", name=name)
    subject, when = _WORDS.say("subject.program") if test.runs_program else call, ""
    if test.in_setup:
        subject, when = "", _WORDS.say("stopped.in_setup", call=call)
    elif failure.expected and call and not evidence.limit:
        form = "subject.should_raise" if test.should_raise else "subject.should_give"
        subject = _WORDS.say(form, call=call, expected=test.should_raise or quote(failure.expected, 60))
    sentence = _stopped(evidence, subject or _WORDS.say("subject.code"), when)
    return sentence or _first_line(test) or _WORDS.say("unknown")


def _stopped(evidence: Evidence, subject: str, when: str) -> str | None:
    """A sentence about `subject` being ended by a limit, the end of its input or an exception, if it was."""
    if evidence.limit:
        return limits.headline(evidence, subject)
    if resources.ran_out_of_input(evidence):
        return _WORDS.say("stopped.input", subject=subject)
    if evidence.raised and evidence.place.line and evidence.raised.type != "SystemExit":
        place, kind = where(evidence, evidence.place), quote(evidence.raised.type)
        return _WORDS.say("stopped.exception", subject=subject, where=place, when=when, type=kind)
    return None


def _first_line(test: FailingTest) -> str:
    return (test.failure.message or "").partition("\n")[0]
