"""Chooses the failing test that the feedback is about, and describes it for the Evidence."""

from sandtutor import text
from sandtutor.execution.drawings import size_of
from sandtutor.judge import CheckOutcome
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.lazy_regex import lazy_regex
from sandtutor.result import Failure
from sandtutor.tutor.evidence import FailingTest

_STRING_LITERAL = lazy_regex(r"""'[^']*'|"[^"]*\"""")
_NAME = lazy_regex(r"(?<![\w.])(?!True|False|None)[^\W\d]\w*(?![\w(=])")
_EXPECTS_NONE = lazy_regex(rb"assertIsNone\(|assert .{1,200} (is|==) None\b")
_EMPTY_ARGUMENT = lazy_regex(r"""[(,] ?(\[\]|\(\)|\{\}|''|"")[,)]""")
_MAX_INPUT, _MAX_CALL = 500, 2000
_SIZE_OF_A_NAME = 40  # It stands for data that the call does not show, so it counts as long.
_SIZE_WITHOUT_A_CALL = 500


def simplest(check: CheckOutcome) -> TestOutcome | None:
    """The visible failing test that is best to show, if one failed.

    The first that reached a limit goes before all others, since the learner may have been told of it early.
    """
    failed = [test for test in check.tests if test.state == "failed" and not test.hidden]
    return next((test for test in failed if test.limit), None) or min(failed, key=_complexity, default=None)


def describe(check: CheckOutcome, test: TestOutcome, failure: Failure, printed: str) -> FailingTest:
    exercise, case = check.context.exercise, test.case
    answers = [(other.returns or "").strip() for other in exercise.cases if not other.hidden]
    sources = [exercise.visible.files[file] for file in exercise.visible.tests]
    return FailingTest(
        failure=failure,
        setup=case.setup if case else "",
        printed=printed if test.printed is None else test.printed,
        runs_program=case.call is None if case else bool(failure.transcript),
        in_file=not case,
        none_is_an_answer="None" in answers or any(map(_EXPECTS_NONE.search, sources)),
        should_raise=(case.raises or "") if case and not (test.wrong_file or test.wrong_drawing) else "",
        wrong_output=test.wrong_output,
        wrong_file=test.wrong_file,
        wrong_drawing=test.wrong_drawing,
        missing_name=test.missing_name if test.missing_name.isidentifier() else "",  # A cell sent it.
        error_type=test.error_type if test.error_type.isidentifier() else "",
        in_setup=test.in_setup,
        stdin=text.shorten(case.stdin, _MAX_INPUT) if case else "",
        args=tuple(case.args) if case else (),
        files={name: text.shorten(held, _MAX_INPUT) for name, held in case.inputs.items()} if case else {},
    )


def _complexity(test: TestOutcome) -> tuple[bool, bool, int]:
    """A sort key that puts first the failing test that is best to show: the one with the shortest input.

    As in the Result's status, a failed import goes ahead of that. An empty argument waits, since code that is
    wrong for ordinary input often fails on it in a way that hides the mistake. A test that never ran comes
    last.
    """
    case, failure = test.case, test.failure
    if not test.outcome or not failure:
        return True, True, 1 << 60
    if case:
        given = [case.setup, case.stdin, *case.args, *case.inputs.values()]
        size = (len if case.setup else _size_of_call)(case.call or "") + sum(map(len, given))
    else:
        size = (
            len(failure.transcript)
            if failure.transcript
            else _size_of_call(failure.call or "") or _SIZE_WITHOUT_A_CALL
        )
    if test.wrong_drawing:  # The check may have had no room left for its drawings.
        size += 10 * size_of(failure.expected_drawing) if failure.expected_drawing else 1 << 50
    is_empty = bool(_EMPTY_ARGUMENT.search((failure.call or "")[:_MAX_CALL]))
    return not test.import_failed, is_empty, size


def _size_of_call(call: str) -> int:
    return len(call) + _SIZE_OF_A_NAME * len(_NAME.findall(_STRING_LITERAL.sub("", call[:_MAX_CALL])))
