"""Causes of a wrong answer that show in the values, the trace or the text, with no experiment."""

import re
from collections.abc import Callable, Iterator

from sandtutor.execution.traces import CodeFinding, Step
from sandtutor.tutor.causes import mistakes, silence, values
from sandtutor.tutor.causes.wording import Diagnosis, quote, where
from sandtutor.tutor.evidence import Evidence, FailingTest, Place

_Found = Iterator[Diagnosis]
# What is a mistake wherever it stands, and the cause that it is.
_PLAIN = {
    "one_turn": "single_turn",
    "cuts_off": "extra_return",
    "not_called": "not_called",
    "incomplete_condition": "incomplete_condition",
    "overwritten_parameter": "overwritten_parameter",
}
_NUMBER = re.compile(r"-?\d{1,30}(?:\.\d{1,30})?")
# What two texts may differ in, and a text without that.
_LEFT_OUT: dict[str, Callable[[str], object]] = {
    "spaces and line breaks": lambda text: (_NUMBER.findall(text), "".join(text.split())),
    "capital letters": str.casefold,
    "way in which numbers are written": lambda text: _NUMBER.sub(lambda found: repr(float(found[0])), text),
    "punctuation": lambda text: (_NUMBER.findall(text), re.sub(r"\W", "", text)),
    "punctuation and capital letters": lambda text: (
        _NUMBER.findall(text),
        re.sub(r"\W", "", text).casefold(),
    ),
}


class Patterns:
    def __init__(self, evidence: Evidence, test: FailingTest) -> None:
        self._evidence = evidence
        self._test = test
        self._steps = evidence.trace.steps if evidence.trace else ()
        written = evidence.experiments.signs if evidence.experiments else ()
        self._signs = (*(evidence.trace.signs if evidence.trace else ()), *written)
        self._expected, self._actual = map(values.read, (test.failure.expected, test.failure.actual))

    def certain(self) -> Diagnosis | None:
        """These need no experiment, and beat any that falls short of a proof."""
        actual, raised = self._test.failure.actual, self._evidence.raised
        gave_up = actual and not self._test.in_file and raised and raised.type == "NotImplementedError"
        gave_nothing = actual == "None" or gave_up
        called = {(step.file, step.function) for step in self._steps if gave_nothing or not step.depth}
        stubs = (sign for sign in self._all("unwritten") if (sign.file, sign.function) in called)
        found = (self._say("unfinished_function", sign) for sign in stubs if sign.function != "__init__")
        return next(found, None) or next(self._no_answer(), None)

    def likely(self) -> Diagnosis | None:
        rules = (
            self._wrong_type,
            self._in_the_trace,
            self._order,
            self._in_the_text,
            self._silence,
            self._output,
        )
        return next((found for rule in rules for found in rule()), None)

    def _no_answer(self) -> _Found:
        answer = next(self._all("answered"), None)
        if not answer or self._test.failure.actual != "None" or self._test.runs_program:
            return
        if self._test.should_raise:
            return
        last = next((step for step in reversed(self._steps) if not step.depth), None)
        if last and last.event == "return" and last.value != "None":
            return
        if self._expected and (step := self._step_that_printed(self._expected.bare)):
            seen = f"It printed {quote(self._expected.bare, 40)} on {where(self._evidence, _place(step))}."
            yield self._say("print_for_return", step, seen)
        explicit = next((sign for sign in self._all("return") if _place(sign) == _place(answer)), None)
        if explicit and explicit.name:
            return
        for sign in self._all("no_return"):
            if (sign.file, sign.function) == (answer.file, answer.function):
                yield self._say(
                    "missing_return", sign, f"No line in `{quote(sign.function)}` returns a value."
                )
        if self._test.none_is_an_answer:
            return
        for sign in self._all("skipped_loop"):
            opening = f"With an empty `{quote(sign.name)}`" if sign.name else "In this test"
            seen = (
                f"{opening} the loop on line {sign.line} never runs, so the function ends without an answer."
            )
            for hasty in self._all("one_turn"):
                if (hasty.file, hasty.name) == (sign.file, str(sign.line)):
                    yield self._say("single_turn", hasty, seen)
            question = "What should the answer be when there is nothing to look at?"
            yield self._say("missing_return", sign, seen)._replace(why="", question=question)
        seen = f"In this test, the last line to run was line {answer.line}."
        yield self._say(
            "missing_return",
            answer,
            f"The `return` on line {answer.line} has no value." if explicit else seen,
        )

    def _wrong_type(self) -> _Found:
        expected, actual = self._expected, self._actual
        if not expected or not actual or expected.kind == actual.kind or self._test.runs_program:
            return
        is_collection = {expected.kind, actual.kind} <= {"list", "tuple", "set"}
        if expected.items == actual.items if is_collection else expected.bare == actual.bare:
            for sign in self._answers():
                yield self._say(
                    "wrong_type", sign, f"Yours is {values.named(actual)}, not {values.named(expected)}."
                )

    def _in_the_trace(self) -> _Found:
        for sign in self._all("resized"):
            yield self._say("changed_while_looping", sign)
        for sign in self._all("changed_argument"):
            first = next(
                (step for step in self._steps if step.event == "call" and step.function == sign.function),
                None,
            )
            before = first.variables.get(sign.name) if first else None
            if before and before == self._test.failure.expected and not any(self._answers()):
                yield self._say(
                    "changed_argument", sign, f"`{quote(sign.name)}` was {quote(before, 60)} before the call."
                )

    def _order(self) -> _Found:
        expected, actual = self._expected, self._actual
        if not expected or not actual or not has_other_order(expected, actual):
            return
        for sign in self._ran("set_order"):
            yield self._say("set_order", sign)
        # One test may come out backwards by chance.
        tests = self._evidence.result.test_results
        pairs = ((values.read(one.expected), values.read(one.actual)) for one in tests.failures)
        if is_backwards(expected, actual) and sum(is_backwards(*pair) for pair in pairs) > bool(tests.passes):
            for sign in (*self._ran("sorts"), *self._answers()):
                yield self._say("reversed_order", sign)
        if _is_sorted(actual.items) and not _is_sorted(expected.items):
            for sign in self._ran("sorts"):
                yield self._say("order_lost", sign)

    def _in_the_text(self) -> _Found:
        for kind, cause in _PLAIN.items():
            for sign in self._ran(kind):
                yield self._say(cause, sign)
        tested = {(sign.file, sign.function) for sign in self._answers()}
        for sign in self._all("unused_parameter"):
            if (sign.file, sign.function) in tested:
                yield self._say("unused_parameter", sign)

    def _silence(self) -> _Found:
        if not _is_blank(self._actual) or _is_blank(self._expected):
            return
        if self._test.wrong_file:
            yield silence.empty_file(self._evidence, self._test.wrong_file)
        elif self._test.wrong_output:
            yield silence.no_output(self._evidence, self._test)

    def _output(self) -> _Found:
        step = self.first_odd_output()
        if step and self._expected and self._actual:
            for what, plain in _LEFT_OUT.items():
                if plain(self._expected.bare.strip()) == plain(self._actual.bare.strip()):
                    yield self._say("output_format", step, name=what)

    def first_odd_output(self) -> Step | None:
        expected, actual = self._expected, self._actual
        if not expected or not actual or {expected.kind, actual.kind} != {"text"} or self._test.in_file:
            return None
        wanted = [line.rstrip() for line in expected.bare.split("\n")]
        odd = (line for line in map(str.rstrip, actual.bare.split("\n")) if line and line not in wanted)
        return self._step_that_printed(next(odd, ""))

    def _step_that_printed(self, line: str) -> Step | None:
        return next(
            (step for step in self._steps if line and line in map(str.rstrip, step.output.split("\n"))), None
        )

    def _answers(self) -> Iterator[CodeFinding]:
        """The `return` that the value at issue came from, if it did."""
        last = self._steps[-1] if self._steps else None
        is_cut = self._evidence.trace and self._evidence.trace.cut
        if (is_cut and not self._test.in_file) or (last and last.value == self._test.failure.actual):
            yield from self._all("answered")

    def _all(self, kind: str) -> Iterator[CodeFinding]:
        return (sign for sign in self._signs if sign.kind == kind)

    def _ran(self, kind: str) -> Iterator[CodeFinding]:
        ran = {_place(step) for step in self._steps}
        return (sign for sign in self._all(kind) if _place(sign) in ran)

    def _say(self, cause: str, at: CodeFinding | Step, seen: str = "", name: str = "") -> Diagnosis:
        name = at.name if isinstance(at, CodeFinding) else name
        return mistakes.describe(self._evidence, cause, _place(at), seen, function=at.function, name=name)


def without_a_test(evidence: Evidence) -> Diagnosis | None:
    """When only hidden tests fail: a plain mistake in the lines that they ran."""
    if not (sign := evidence.experiments and evidence.experiments.suspect):
        return None
    cause = {"unwritten": "unfinished_function", **_PLAIN}[sign.kind]
    return mistakes.describe(evidence, cause, _place(sign), function=sign.function, name=sign.name)


def has_other_order(expected: values.Written, actual: values.Written) -> bool:
    is_sequence = {expected.kind, actual.kind} <= {"list", "tuple"}
    return is_sequence and expected.items != actual.items and sorted(expected.items) == sorted(actual.items)


def is_backwards(expected: values.Written | None, actual: values.Written | None) -> bool:
    return bool(expected and actual and len(expected.items) > 2 and expected.items == actual.items[::-1])


def _is_blank(value: values.Written | None) -> bool:
    return bool(value and value.kind == "text" and not value.bare.strip())


def _place(at: CodeFinding | Step) -> Place:
    return Place(at.file, at.line)


def _is_sorted(items: tuple[str, ...]) -> bool:
    try:
        numbers = [float(item) for item in items]
    except ValueError:
        return list(items) == sorted(items)
    return numbers == sorted(numbers)
