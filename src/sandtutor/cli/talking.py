"""The model's part of `run` and `check`. It comes after all else, and is always shown as the model's."""

import contextlib
import functools
import importlib
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click

from sandtutor import text
from sandtutor.cli.screens import paragraph, styled, width
from sandtutor.errors import UsageError
from sandtutor.tutor import Review
from sandtutor.tutor.feedback import Feedback
from sandtutor.tutor.model import Model
from sandtutor.tutor.model.conversation import MAX_QUESTION_LENGTH, Conversation, Reply
from sandtutor.tutor.model.guard import NOTICES

_MARGIN = "  ┃ "
_WORTH_GOING_ON = (None, "passed", "cut", "empty", *NOTICES)


def show_prompt(url: str, body: dict[str, Any]) -> None:
    """The messages hold nothing that a terminal obeys, so they are printed as they are."""
    fields = json.dumps({key: value for key, value in body.items() if key != "messages"})
    lines = [styled(f"── POST {url}", "cyan"), fields]
    for message in body["messages"]:
        lines += [styled(f"── {message['role']}", "cyan"), message["content"]]
    click.echo(
        "\r\x1b[K" * _is_watched() + "\n".join(["", *lines, styled("── end of the request", "cyan")]),
        err=True,
    )


def as_data(model: Model, review: Review, questions: Sequence[str]) -> tuple[Feedback, dict[str, Any]]:
    conversation = model.discuss(review)
    replies: list[tuple[str | None, Reply]] = [(None, conversation.explain())]
    for question in questions:
        last = replies[-1][1]
        replies.append((question, conversation.ask(question) if last.reason in _WORTH_GOING_ON else last))
    listed = [{"question": question, **reply.to_dict()} for question, reply in replies]
    return conversation.feedback, {"name": model.name, "replies": listed}


def talk(model: Model, review: Review, questions: Sequence[str], *, err: bool) -> None:
    """An empty question stands for a conversation at the keyboard. Ctrl-C ends the talk, not the result."""
    screen = _Screen(model.name, model.discuss(review), err=err)
    try:
        goes_on = screen.say(screen.conversation.explain)
        for question in filter(None, questions):
            if goes_on:
                screen.echo(paragraph(question, "       ", "  You: "))
                goes_on = screen.say(functools.partial(screen.conversation.ask, question))
        if goes_on and "" in questions and screen.say(screen.conversation.probe):
            screen.converse()
    except KeyboardInterrupt:
        screen.echo(paragraph("Stopped talking to the model."))


class _Screen:
    def __init__(self, name: str, conversation: Conversation, *, err: bool) -> None:
        self.conversation, self._name, self._err = conversation, name, err
        self._is_introduced = False

    def echo(self, block: str) -> None:
        click.echo(f"\n{block}", err=self._err)

    def say(self, turn: Callable[[], Reply]) -> bool:
        """False if there is no use in asking more."""
        with waiting(f"Asking {self._name}. Ctrl-C skips it."):
            reply = turn()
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
            self.echo(styled(paragraph(reply.notice or "", "    ", "  ! "), "yellow"))
        return reply.reason in _WORTH_GOING_ON

    def converse(self) -> None:
        self.echo(paragraph("Type an answer or a question. An empty line ends the talk."))
        while words := self._listen():
            try:
                if not self.say(functools.partial(self.conversation.ask, words)):
                    return
            except UsageError as error:
                self.echo(paragraph(str(error), "    ", "  ! "))

    def _listen(self) -> str:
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


def _is_watched() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())


@contextlib.contextmanager
def waiting(words: str) -> Iterator[None]:
    """A line for a person to look at, which is gone afterwards."""
    if _is_watched():
        click.echo(styled(text.shorten(f"  {words}", width()), "cyan"), nl=False, err=True)
    try:
        yield
    finally:
        if _is_watched():
            click.echo("\r\x1b[K", nl=False, err=True)
