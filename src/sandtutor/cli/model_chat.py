"""Shows a language model's replies in `run` and `check`.

They come after sandtutor's own feedback, and are always labelled as the model's.
"""

import contextlib
import functools
import importlib
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click

from sandtutor import text
from sandtutor.cli.display import bullet, paragraph, styled, width
from sandtutor.errors import UsageError
from sandtutor.tutor import Review
from sandtutor.tutor.feedback import Feedback
from sandtutor.tutor.model import Model
from sandtutor.tutor.model.conversation import MAX_QUESTION_LENGTH, Conversation, Reply
from sandtutor.tutor.model.guard import NOTICES

_MARGIN = "  ┃ "
# After a reply with any other `reason`, the model's server has failed, so no more questions are sent.
_RECOVERABLE = (None, "passed", "cut", "empty", *NOTICES)


def show_prompt(url: str, body: dict[str, Any]) -> None:
    """Print a request to the model, for --show-prompt. Its messages already have no control characters."""
    fields = json.dumps({key: value for key, value in body.items() if key != "messages"})
    lines = [styled(f"── POST {url}", "cyan"), fields]
    for message in body["messages"]:
        lines += [styled(f"── {message['role']}", "cyan"), message["content"]]
    click.echo(
        "\r\x1b[K" * _is_terminal() + "\n".join(["", *lines, styled("── end of the request", "cyan")]),
        err=True,
    )


def replies_as_json(
    model: Model, review: Review, questions: Sequence[str]
) -> tuple[Feedback, dict[str, Any]]:
    """Get the model's explanation and answers for --json. Returns the feedback, and the value of `model`."""
    conversation = model.discuss(review)
    replies: list[tuple[str | None, Reply]] = [(None, conversation.explain())]
    for question in questions:
        last = replies[-1][1]
        replies.append((question, conversation.ask(question) if last.reason in _RECOVERABLE else last))
    listed = [{"question": question, **reply.to_dict()} for question, reply in replies]
    return conversation.feedback, {"name": model.name, "replies": listed}


def chat(model: Model, review: Review, questions: Sequence[str], *, err: bool) -> None:
    """Print the model's explanation, and its answer to each question.

    An empty question starts a conversation at the keyboard. Ctrl-C ends the chat without changing the exit
    code.
    """
    display = _ChatDisplay(model.name, model.discuss(review), err=err)
    try:
        can_continue = display.show_reply(display.conversation.explain)
        for question in filter(None, questions):
            if can_continue:
                display.echo(paragraph(question, "       ", "  You: "))
                can_continue = display.show_reply(functools.partial(display.conversation.ask, question))
        if can_continue and "" in questions and display.show_reply(display.conversation.probe):
            display.converse()
    except KeyboardInterrupt:
        display.echo(paragraph("Stopped talking to the model."))


class _ChatDisplay:
    """Prints one conversation, to stderr if `err`, and reads the learner's questions."""

    def __init__(self, name: str, conversation: Conversation, *, err: bool) -> None:
        self.conversation, self._name, self._err = conversation, name, err
        self._is_introduced = False

    def echo(self, block: str) -> None:
        click.echo(f"\n{block}", err=self._err)

    def show_reply(self, get_reply: Callable[[], Reply]) -> bool:
        """Wait for a reply and print it. Returns whether it is worth asking again."""
        with waiting(f"Asking {self._name}. Ctrl-C skips it."):
            reply = get_reply()
        if reply.text:
            title = (
                "The model says:"
                if self._is_introduced
                else f"The model ({self._name}) says, and it can be wrong:"
            )
            lines = [paragraph(line, _MARGIN) for line in reply.text.split("\n") if line.strip()]
            self.echo("\n".join([styled(paragraph(title), "magenta"), *lines]))
            self._is_introduced = True
        elif reply.reason != "passed":
            self.echo(styled(bullet(reply.notice or ""), "yellow"))
        return reply.reason in _RECOVERABLE

    def converse(self) -> None:
        """Answer typed questions until an empty line."""
        self.echo(paragraph("Type an answer or a question. An empty line ends the talk."))
        while words := self._read_question():
            try:
                if not self.show_reply(functools.partial(self.conversation.ask, words)):
                    return
            except UsageError as error:
                self.echo(bullet(str(error)))

    def _read_question(self) -> str:
        if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
            with contextlib.suppress(ImportError):
                importlib.import_module("readline")  # It makes the arrow keys work in `input`.
            with contextlib.suppress(EOFError, UnicodeError):
                click.echo()
                return input("  You: ").strip()
            return ""
        click.echo("\n  You: ", nl=False, err=self._err)
        line = sys.stdin.buffer.readline(8 * MAX_QUESTION_LENGTH) if sys.stdin else b""
        words = line.decode("utf-8-sig", "replace").strip()
        if not (line.endswith(b"\n") and sys.stdin.isatty()):
            click.echo(text.printable(text.shorten(words, MAX_QUESTION_LENGTH)), err=self._err)
        return words


def _is_terminal() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())


@contextlib.contextmanager
def waiting(words: str) -> Iterator[None]:
    """Show a status line at a terminal while the block runs, and erase it afterwards."""
    if _is_terminal():
        click.echo(styled(text.shorten(f"  {words}", width()), "cyan"), nl=False, err=True)
    try:
        yield
    finally:
        if _is_terminal():
            click.echo("\r\x1b[K", nl=False, err=True)
