"""What `run` and `check` share: their options, and how they show a Review as text or as JSON."""

from collections.abc import Mapping, Sequence

import click
from msgspec.structs import replace

from sandtutor import text
from sandtutor.cli import model_settings, settings
from sandtutor.cli.display import paragraph, print_json, styled, verbatim
from sandtutor.tutor import Review, advice
from sandtutor.tutor.evidence import Place
from sandtutor.tutor.feedback import Feedback
from sandtutor.tutor.model import Model

review_options = settings.combine(
    settings.path_option("--include", "FILE", "Also submit this file or folder. Repeatable.", multiple=True),
    settings.setting("hints", type=click.IntRange(0), metavar="N", help="Show the first N hints."),
    settings.setting("trace", is_flag=True, help="Show each step, with its variables and output."),
    settings.json_option,
    model_settings.ask_option,
    model_settings.options,
    settings.sandbox_options,
)


def cause(feedback: Feedback, code: Mapping[str, str]) -> list[str]:
    """The blocks of text with the source line and the explanation."""
    lines = code.get(feedback.file or "", "").split("\n")
    line = lines[feedback.line - 1] if feedback.line and feedback.line <= len(lines) else ""
    blocks = [verbatim(line, f"  {feedback.line} │ ")] if line else []
    return [*blocks, paragraph(feedback.explanation)] if feedback.explanation else blocks


def explanation(
    review: Review, hints: int, *, offers_trace: bool = False, with_cause: bool = True
) -> list[str]:
    """The blocks of text below the headline: the cause, a question, hints and advice."""
    feedback = review.feedback
    blocks = cause(feedback, review.evidence.code) if with_cause else []
    blocks += [paragraph(feedback.question)] if feedback.question else []
    blocks += [paragraph(f"Hint {number}: {hint}") for number, hint in enumerate(feedback.hints[:hints], 1)]
    offers = ["  To step through your code on this input, add --trace."] * offers_trace
    if hints < len(feedback.hints):
        offers.append(f"  For {'another' if hints else 'a'} hint, add --hints {hints + 1}.")
    return blocks + [styled("\n".join(offers), "cyan")] * bool(offers) + _advice(review)


def _advice(review: Review) -> list[str]:
    """A title, and a block for each piece of advice, with its line of source."""
    blocks = []
    for one in review.feedback.advice:
        line = review.evidence.text_at(Place(one.file or review.evidence.entry, one.line))
        number = f"{text.printable(one.file)}:{one.line}" if one.file else one.line
        blocks.append(f"{verbatim(line, f'  {number} │ ')}\n{paragraph(one.text)}")
    return [styled(f"! {advice.title()}", "yellow", bold=True), *blocks] if blocks else []


def show_model_replies(review: Review, model: Model | None, questions: Sequence[str], *, err: bool) -> None:
    """Let the model explain the review and answer the questions, if a model was named."""
    if model:
        from sandtutor.cli import model_chat

        model_chat.chat(model, review, questions, err=err)


def print_review_json(
    review: Review, hints: int | None, model: Model | None, questions: Sequence[str], *, trace: bool
) -> None:
    print_json(review_as_json(review, hints, model, questions, trace=trace))


def review_as_json(
    review: Review, hints: int | None, model: Model | None, questions: Sequence[str], *, trace: bool
) -> dict[str, object]:
    """The Result with its feedback, and with the trace and the model's replies if they are wanted."""
    feedback = review.feedback
    more = {"trace": review.evidence.to_dict()["trace"]} if trace else {}
    if model:
        from sandtutor.cli import model_chat

        feedback, more["model"] = model_chat.replies_as_json(model, review, questions)
    feedback = replace(feedback, hints=feedback.hints[:hints])
    return {**review.result.to_dict(), "feedback": feedback.to_dict(), **more}
