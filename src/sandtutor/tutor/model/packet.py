"""Writes a Review as text for a model's prompt, cut down to fit.

Ollama would cut a long prompt too, but silently and at any place.
"""

from collections.abc import Iterator

from sandtutor import text
from sandtutor.execution.traces import Step
from sandtutor.tutor.evidence import Place
from sandtutor.tutor.feedback import Review
from sandtutor.tutor.model import outgoing

_MAX_WIDTH = 200
_MAX_OTHER_FILES = 5
# How many lines of each part to give. The cuts below are applied one by one until the text fits.
_INITIAL_LINES = {
    "task": 60,
    "code": 200,
    "others": 100,
    "test": 30,
    "output": 12,
    "variables": 12,
    "steps": 14,
    "advice": 5,
}
_CUTS = (
    ("others", 0),
    ("advice", 1),
    ("steps", 6),
    ("output", 4),
    ("steps", 0),
    ("task", 20),
    ("code", 80),
    ("output", 0),
    ("variables", 4),
    ("test", 10),
    ("code", 30),
    ("task", 6),
    ("variables", 0),
    ("advice", 0),
    ("code", 9),
    ("task", 1),
    ("test", 3),
    ("code", 1),
)
_STATUS = {
    "passed": "The program ran to its end with no error.",
    "failed": "The code is wrong.",
    "blocked": "The safety checks refused the program, so none of it ran.",
    "timeout": "The program was stopped, because it did not end in time.",
    "error": "The program stopped with an error.",
}


def describe(review: Review, budget: int) -> str:
    """The Review as text of at most `budget` tokens.

    The Result and the cause come last, where a small model pays them the most attention.
    """
    lines = dict(_INITIAL_LINES)
    packet = _render(review, lines)
    for part, fewer in _CUTS:
        if outgoing.tokens(packet) <= budget:
            break
        lines[part] = fewer
        packet = _render(review, lines)
    while outgoing.tokens(packet) > budget:
        packet = packet[len(packet) // 10 + 1 :]
    return packet


def _render(review: Review, limit: dict[str, int]) -> str:
    evidence, feedback = review.evidence, review.feedback
    file = feedback.file if feedback.file in evidence.code else evidence.entry
    others = [name for name in evidence.code if name != file][:_MAX_OTHER_FILES]
    printed = evidence.test.printed if evidence.test else review.result.stdout
    is_fresh = evidence.test and evidence.test.is_fresh
    failing = "An input on which the code is wrong. It is not a test" if is_fresh else "The test that failed"
    advice = [f"Line {one.line} of {one.file or evidence.entry}: {one.text}" for one in feedback.advice]
    parts = {
        "The task": _first(_paragraphs(evidence.task), limit["task"], 4 * _MAX_WIDTH),
        **{f"The learner's {name}": _code(evidence.code[name], 1, limit["others"]) for name in others},
        f"The learner's {file}": _code(evidence.code.get(file, ""), feedback.line or 1, limit["code"]),
        failing: _first(list(_test(review)), limit["test"]),
        "Steps that the code took": _steps(review, limit["steps"]),
        "It printed": _first(printed.splitlines(), limit["output"]),
        "Variables at the error": _first(list(_variables(review)), limit["variables"]),
        "Other advice that the learner has been given": _first(advice, limit["advice"], 2 * _MAX_WIDTH),
        "The result, which is certain": _first(list(_result(review)), 4),
        "What the learner has been told": _first(list(_feedback(review)), 3, 3 * _MAX_WIDTH),
    }
    return "\n\n".join(
        "\n".join([f"## {outgoing.clean(title)}", *body]) for title, body in parts.items() if body
    )


def _line(words: str, width: int = _MAX_WIDTH) -> str:
    return text.shorten(outgoing.clean(words[: 4 * width].rstrip()), width)


def _first(lines: list[str], limit: int, width: int = _MAX_WIDTH) -> list[str]:
    more = [f"({len(lines) - limit} more lines)"] * (0 < limit < len(lines))
    return [_line(line, width) for line in lines[:limit]] + more


def _paragraphs(words: str) -> list[str]:
    return [line for line in words.split("\n") if line.strip()]


def _code(source: str, centre: int, limit: int) -> list[str]:
    """Up to `limit` numbered lines of the source, around line `centre`."""
    numbered = [(number, line) for number, line in enumerate(source.split("\n"), 1) if line.strip()]
    at = sum(number < centre for number, _ in numbered)
    start = max(min(at - limit // 2, len(numbered) - limit), 0)
    shown = [f"{number}| {_line(line.expandtabs(4))}" for number, line in numbered[start : start + limit]]
    gap = ["(more lines)"] * bool(shown)
    return gap * (start > 0) + shown + gap * (start + limit < len(numbered))


def _test(review: Review) -> Iterator[str]:
    if test := review.evidence.test:
        failure = test.failure
        yield f"{'Input' if test.is_fresh else 'Test'}: {failure.call or failure.name}"
        if failure.expected is not None:
            yield f"Right answer: {failure.expected}"
        if failure.actual is not None:
            yield f"The learner's answer: {failure.actual}"
        for label, more in (
            ("Before the test", test.setup),
            ("Message", failure.message if failure.message != review.feedback.headline else ""),
            ("On the screen", failure.transcript),
        ):
            yield from _paragraphs(f"{label}: {more}") if more else ()


def _steps(review: Review, limit: int) -> list[str]:
    """The steps of the trace that lead up to the mistake if its line is known, or else the last ones."""
    trace, experiments = review.evidence.trace, review.evidence.experiments
    if not trace or not limit:
        return []
    place = experiments.repair.place if experiments and experiments.repair else None
    visits = (at for at, step in enumerate(trace.steps) if Place(step.file, step.line) == place)
    at_fault = next(visits, None)
    end = len(trace.steps) if at_fault is None else min(max(at_fault + 3, limit), len(trace.steps))
    start = max(end - limit, 0)
    before = [None, *trace.steps[start : end - 1]]
    shown = [_line(_step(*pair)) for pair in zip(trace.steps[start:end], before, strict=False)]
    gap = ["(more steps)"]
    return gap * (start > 0) + shown + gap * (end < len(trace.steps) or trace.cut)


def _step(step: Step, before: Step | None) -> str:
    known = before.variables if before and before.depth == step.depth else {}
    facts = [f"{name} = {value}" for name, value in step.variables.items() if known.get(name) != value]
    ending = {"return": [f"returns {step.value}"], "raise": [f"raises {step.value}"]}.get(step.event, [])
    start = f"{step.function} is called" if step.event == "call" else f"line {step.line} runs"
    return ", ".join([start, *facts, *ending])


def _variables(review: Review) -> Iterator[str]:
    raised = review.evidence.raised
    for frame in raised.snapshot.variables[:1] if raised and raised.snapshot else ():
        yield from (f"{name} = {value}" for name, value in frame.items())


def _result(review: Review) -> Iterator[str]:
    evidence, status, tests = review.evidence, review.result.status, review.result.test_results
    if evidence.is_check and status == "passed":
        yield "The code is right: it passed every test."
        return
    yield "No test failed. Nobody knows whether the code is right." if tests.is_undecided else _STATUS[status]
    if evidence.is_check and status != "blocked":
        are_hidden = {failure.hidden for failure in tests.failures}
        unseen = " The tests that failed are hidden: nobody here knows their inputs."
        yield f"{tests.passed} of {tests.total} tests passed.{unseen * (are_hidden == {True})}"
        if tests.unjudged:
            yield f"The checker could not judge {len(tests.unjudged)} of them, by a limit of its own."
    if error := evidence.error:
        yield f"{error.type}{f' on line {error.line}' * bool(error.line)}: {' '.join(error.message.split())}"


def _feedback(review: Review) -> Iterator[str]:
    """What the learner has been told. The hints are left out, because the learner has yet to ask for them."""
    feedback = review.feedback
    if review.result.status == "passed" and not feedback.cause:
        return
    yield feedback.headline
    if feedback.explanation:
        yield feedback.explanation
    if feedback.proven:
        yield f"An experiment proved that the mistake is on line {feedback.line}."
    elif not feedback.cause:
        yield "The cause is not known."
