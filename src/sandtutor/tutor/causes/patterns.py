"""Causes of a wrong answer that show in the values, the trace or the source, with no experiment.

To add one, write a method of `Patterns` that yields `self._diagnosis(cause, ...)`, and list it in `likely`.
Put what was seen in patterns.toml, and the hints in a table in `mistakes/`. Then add a program and a near
miss to tests/tutor/test_wrong_answers.py, and list the cause in `test_every_kind_has_words_and_a_program`, in
test_repairs.py.

The findings that the methods look up by kind are made inside a cell, by `guest/tracing/` and `guest/repair/`.
"""

import itertools
import re
from collections.abc import Callable, Iterator

from sandtutor.execution.traces import CodeFinding, Step
from sandtutor.lazy_regex import lazy_regex
from sandtutor.tutor.causes import empty_output, mistakes, values
from sandtutor.tutor.causes.wording import Diagnosis, Wording, join_words, quote, where
from sandtutor.tutor.evidence import Evidence, FailingTest, Place
from sandtutor.tutor.evidence.experiments import PLAIN_MISTAKES

_Diagnoses = Iterator[Diagnosis]
_SEEN = Wording(__file__)
_MAX_VALUES, _MAX_VALUE_LENGTH = 3, 40
_NAME = lazy_regex(r"""'[^']*'|"[^"]*"|#.*|(?<![\w.])([^\W\d]\w*)""")
_NUMBER = lazy_regex(r"-?\d{1,30}(?:\.\d{1,30})?")
# Ways in which two outputs may differ only in form, each with a function that removes that difference.
# The keys are the variants of `output_format`.
_FORMAT_DIFFERENCES: dict[str, Callable[[str], object]] = {
    "spacing": lambda text: (_NUMBER.findall(text), "".join(text.split())),
    "capitals": str.casefold,
    "numbers": lambda text: _NUMBER.sub(lambda found: repr(float(found[0])), text),
    "punctuation": lambda text: (_NUMBER.findall(text), re.sub(r"\W", "", text)),
    "punctuation_and_capitals": lambda text: (
        _NUMBER.findall(text),
        re.sub(r"\W", "", text).casefold(),
    ),
}


class Patterns:
    """Looks for known patterns of mistake in one failing test. Each rule yields the diagnoses that fit."""

    def __init__(self, evidence: Evidence, test: FailingTest) -> None:
        self._evidence = evidence
        self._test = test
        self._steps = evidence.trace.steps if evidence.trace else ()
        written = evidence.experiments.findings if evidence.experiments else ()
        self._findings = (*(evidence.trace.findings if evidence.trace else ()), *written)
        self._expected, self._actual = map(values.read, (test.failure.expected, test.failure.actual))

    def certain(self) -> Diagnosis | None:
        """A cause that is beyond doubt: a function that is not written yet, or that returns nothing."""
        actual, raised = self._test.failure.actual, self._evidence.raised
        gave_up = actual and not self._test.in_file and raised and raised.type == "NotImplementedError"
        gave_nothing = actual == "None" or gave_up
        called = {self._definition_of(step) for step in self._steps if gave_nothing or not step.depth}
        stubs = (finding for finding in self._all("unwritten") if _place(finding) in called)
        found = (
            self._diagnosis("unfinished_function", one, self._seen("unwritten", one))
            for one in stubs
            if one.function != "__init__"
        )
        return next(found, None) or next(self._no_answer(), None)

    def likely(self) -> Diagnosis | None:
        """The first pattern that fits. These are used only if there is no better explanation."""
        rules = (
            self._none_printed,
            self._wrong_type,
            self._in_the_trace,
            self._wrong_order,
            self._in_the_source,
            self._empty_output,
            self._output,
        )
        return next((found for rule in rules for found in rule()), None)

    def _definition_of(self, step: Step) -> Place:
        """Where the function of a step is defined. A starter's empty function may have been defined again."""
        named = (
            one for one in self._all("defined") if (one.file, one.function) == (step.file, step.function)
        )
        return Place(step.file, max((one.line for one in named if one.line <= step.line), default=None))

    def _no_answer(self) -> _Diagnoses:
        """The function gave None where a value was expected."""
        answer = next(self._all("answered"), None)
        if not answer or self._test.failure.actual != "None" or self._test.runs_program:
            return
        if self._test.should_raise:
            return
        last = next((step for step in reversed(self._steps) if not step.depth), None)
        if last and last.event == "return" and last.value != "None":
            return
        if self._expected and (step := self._step_that_printed(self._expected.text)):
            observed = self._seen("printed", step, value=quote(self._expected.text, _MAX_VALUE_LENGTH))
            yield self._diagnosis("print_for_return", step, observed)
        explicit = next((one for one in self._all("return") if _place(one) == _place(answer)), None)
        if explicit and explicit.name:
            return
        ended = self._how_it_ended(answer, last)
        for finding in self._all("no_return"):
            if (finding.file, finding.function) == (answer.file, answer.function):
                yield self._diagnosis("missing_return", finding, ended)
        if self._test.none_is_an_answer:
            return
        for finding in self._all("skipped_loop"):
            observed = self._seen("empty_loop" if finding.name else "skipped_loop", finding)
            for early_exit in self._all("one_turn"):
                if (early_exit.file, early_exit.name) == (finding.file, str(finding.line)):
                    yield self._diagnosis("single_turn", early_exit, observed)
            yield self._diagnosis("missing_return", finding, observed)
        yield self._diagnosis("missing_return", answer, ended)

    def _how_it_ended(self, answer: CodeFinding, last: Step | None) -> str:
        """Say where the call ended, and which variable held the expected value then, if one did."""
        held = last.variables if last and last.event == "return" else {}
        for name, value in held.items():
            if value == self._test.failure.expected and len(value) <= _MAX_VALUE_LENGTH:
                return self._seen("ended_with", answer, name=quote(name, 40), value=value)
        return self._seen("ended", answer)

    def _none_printed(self) -> _Diagnoses:
        """A line printed the None that a function with no `return` had just given it."""
        if (
            not self._actual
            or "None" not in self._actual.text
            or "None" in (self._test.failure.expected or "")
        ):
            return
        lacking = {(finding.file, finding.function): finding for finding in self._all("no_return")}
        for number, (ended, step) in enumerate(itertools.pairwise(self._steps)):
            finding, line = lacking.get((ended.file, ended.function)), self._evidence.text_at(_place(step))
            if not finding or ended.event != "return" or step.depth != ended.depth - 1:
                continue
            if "None" in step.output and "None" not in line and "None" not in step.variables.values():
                inside = itertools.takewhile(lambda one: one.event != "call", self._steps[number::-1])
                printer = next((one for one in inside if one.output and one.depth > step.depth), None)
                observed = self._seen("none_printed", step, function=quote(ended.function, 40))
                cause = "print_for_return" if printer else "missing_return"
                yield self._diagnosis(cause, printer or finding, observed)

    def _wrong_type(self) -> _Diagnoses:
        expected, actual = self._expected, self._actual
        if not expected or not actual or expected.kind == actual.kind or self._test.runs_program:
            return
        is_collection = {expected.kind, actual.kind} <= {"list", "tuple", "set"}
        if expected.items == actual.items if is_collection else expected.text == actual.text:
            for finding in self._answers():
                yield self._diagnosis("wrong_type", finding, self._seen("alike", finding))

    def _in_the_trace(self) -> _Diagnoses:
        for finding in self._all("resized"):
            yield self._diagnosis("changed_while_looping", finding)
        for finding in self._all("changed_argument"):
            calls = (one for one in self._steps if (one.event, one.function) == ("call", finding.function))
            before = next((step.variables.get(finding.name) for step in calls), None)
            if before and before == self._test.failure.expected and not any(self._answers()):
                observed = self._seen("before", finding, value=quote(before, 60))
                yield self._diagnosis("changed_argument", finding, observed)

    def _wrong_order(self) -> _Diagnoses:
        expected, actual = self._expected, self._actual
        if not expected or not actual or not has_other_order(expected, actual):
            return
        observed = _SEEN.say("order")
        for finding in self._ran("set_order"):
            yield self._diagnosis("set_order", finding, observed)
        # One test may come out backwards by chance.
        tests = self._evidence.result.test_results
        pairs = ((values.read(one.expected), values.read(one.actual)) for one in tests.failures)
        if is_backwards(expected, actual) and sum(is_backwards(*pair) for pair in pairs) > bool(tests.passes):
            for finding in (*self._ran("sorts"), *self._answers()):
                yield self._diagnosis("reversed_order", finding, observed)
        if _is_sorted(actual.items) and not _is_sorted(expected.items):
            for finding in self._ran("sorts"):
                yield self._diagnosis("order_lost", finding, observed)

    def _in_the_source(self) -> _Diagnoses:
        for kind, cause in PLAIN_MISTAKES.items():
            for finding in self._ran(kind):
                yield self._diagnosis(cause, finding)
        tested = {(finding.file, finding.function) for finding in self._answers()}
        for finding in self._all("unused_parameter"):
            if (finding.file, finding.function) in tested:
                yield self._diagnosis("unused_parameter", finding)

    def _empty_output(self) -> _Diagnoses:
        if not _is_blank(self._actual) or _is_blank(self._expected):
            return
        if self._test.wrong_file:
            yield empty_output.empty_file(self._evidence, self._test.wrong_file)
        elif self._test.wrong_output:
            yield empty_output.no_output(self._evidence, self._test)

    def _output(self) -> _Diagnoses:
        """The output differs from what was expected only in its form, such as spacing or capitals."""
        step = self.first_wrong_output()
        if step and self._expected and self._actual:
            for what, plain in _FORMAT_DIFFERENCES.items():
                if plain(self._expected.text.strip()) == plain(self._actual.text.strip()):
                    yield self._diagnosis("output_format", step, self._seen("output", step), what)

    def first_wrong_output(self) -> Step | None:
        """The step that printed the first line which is not in the expected output."""
        expected, actual = self._expected, self._actual
        if not expected or not actual or {expected.kind, actual.kind} != {"text"} or self._test.in_file:
            return None
        wanted = [line.rstrip() for line in expected.text.split("\n")]
        odd = (line for line in map(str.rstrip, actual.text.split("\n")) if line and line not in wanted)
        return self._step_that_printed(next(odd, ""))

    def _step_that_printed(self, line: str) -> Step | None:
        steps = (step for step in self._steps if line in map(str.rstrip, step.output.split("\n")))
        return next(steps, None) if line else None

    def _answers(self) -> Iterator[CodeFinding]:
        """The `return` that gave the value that the test compared, if the trace shows one."""
        last = self._steps[-1] if self._steps else None
        is_cut = self._evidence.trace and self._evidence.trace.cut
        if (is_cut and not self._test.in_file) or (last and last.value == self._test.failure.actual):
            yield from self._all("answered")

    def _all(self, kind: str) -> Iterator[CodeFinding]:
        return (finding for finding in self._findings if finding.kind == kind)

    def _ran(self, kind: str) -> Iterator[CodeFinding]:
        """The findings of this kind on lines that the test ran."""
        ran = {_place(step) for step in self._steps}
        return (finding for finding in self._all(kind) if _place(finding) in ran)

    def _diagnosis(
        self, cause: str, at: CodeFinding | Step, observed: str = "", variant: str = ""
    ) -> Diagnosis:
        name, observed = at.name if isinstance(at, CodeFinding) else "", observed or self._values_at(at)
        return mistakes.describe(
            self._evidence, cause, _place(at), observed, function=at.function, name=name, variant=variant
        )

    def _seen(self, key: str, at: CodeFinding | Step, **fields: str) -> str:
        name = quote(at.name, 40) if isinstance(at, CodeFinding) else ""
        usual = {"where": where(self._evidence, _place(at)), "function": quote(at.function, 40), "name": name}
        return _SEEN.say(key, **usual | fields)

    def _values_at(self, at: CodeFinding | Step) -> str:
        """A sentence with the values that a line's variables had when it first ran, or ""."""
        number = next((number for number, step in enumerate(self._steps) if _place(step) == _place(at)), None)
        if number is None:
            return ""
        step = self._steps[number]
        earlier = (one for one in reversed(self._steps[:number]) if one.depth == step.depth)
        held = (step if step.event == "call" else next(earlier, step)).variables
        names = dict.fromkeys(_NAME.findall(self._evidence.text_at(_place(at))[:500]))
        known = [
            _SEEN.say("value", name=name, value=held[name])
            for name in names
            if 0 < len(held.get(name, "")) <= _MAX_VALUE_LENGTH
        ]
        return self._seen("values", at, values=join_words(known[:_MAX_VALUES])) if known else ""


def without_a_test(evidence: Evidence) -> Diagnosis | None:
    """When only hidden tests failed: name an obvious mistake in the lines that they ran, if there is one."""
    if not (finding := evidence.experiments and evidence.experiments.suspect):
        return None
    cause = {"unwritten": "unfinished_function", **PLAIN_MISTAKES}[finding.kind]
    function, place = finding.function, _place(finding)
    observed = _SEEN.say("unwritten", function=quote(function, 40)) * (finding.kind == "unwritten")
    return mistakes.describe(evidence, cause, place, observed, function=function, name=finding.name)


def has_other_order(expected: values.ShownValue, actual: values.ShownValue) -> bool:
    """Whether both are sequences of the same items, in a different order."""
    is_sequence = {expected.kind, actual.kind} <= {"list", "tuple"}
    return is_sequence and expected.items != actual.items and sorted(expected.items) == sorted(actual.items)


def is_backwards(expected: values.ShownValue | None, actual: values.ShownValue | None) -> bool:
    return bool(expected and actual and len(expected.items) > 2 and expected.items == actual.items[::-1])


def _is_blank(value: values.ShownValue | None) -> bool:
    return bool(value and value.kind == "text" and not value.text.strip())


def _place(at: CodeFinding | Step) -> Place:
    return Place(at.file, at.line)


def _is_sorted(items: tuple[str, ...]) -> bool:
    try:
        numbers = [float(item) for item in items]
    except ValueError:
        return list(items) == sorted(items)
    return numbers == sorted(numbers)
