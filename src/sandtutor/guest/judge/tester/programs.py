"""Runs the learner's whole program in the learner's cell, for the `program` fixture and for `subprocess`."""

from __future__ import annotations

from typing import Any

from ...original_builtins import BUILTINS
from .link import TestLink

__builtins__ = BUILTINS


class Program:
    """One run of the program. Each step lasts until it asks for input or ends, so no timeouts are needed.

    `output` holds what it has printed, as pairs of a stream's name and text. Its owner empties that list.
    """

    current: Program | None = None  # Only one can run at a time.

    def __init__(self, link: TestLink, request: dict[str, Any]) -> None:
        self.exit_code: int | None = None
        self.crashed = self.was_abandoned = False
        self.seconds = 0.0
        self.output: list[tuple[str, str]] = []
        self._link = link
        Program.abandon_current()
        link.used = True
        link.files.share_named(request["args"])
        self._resume("run", (tuple(request.items()),))
        Program.current = self

    @classmethod
    def abandon_current(cls) -> bool:
        """End the program that is waiting for input, if there is one. Returns False if it will not end."""
        program = cls.current
        if program and program.exit_code is None and not program._link.broken:
            program.was_abandoned = True
            program._resume("raise", (SystemExit(),))
        return not program or program.exit_code is not None

    def type(self, text: str) -> None:
        """Give it input. Empty text ends the input."""
        self._link.files.share_named(text.splitlines())
        self._resume("return", (text,))

    def _resume(self, verb: str, values: tuple[object, ...]) -> None:
        """Send a message, and wait until the program asks for input or ends."""
        link = self._link
        link.printed = self.output
        try:
            link.send(verb, values)
            verb, answer = link.wait("type")
        finally:
            link.printed = None
        match verb, answer:
            case "type", _:
                return
            case "return", [(code, crashed, seconds)] if [*map(type, answer[0])] == [int, bool, float]:
                self.exit_code, self.crashed, self.seconds = code, crashed, seconds
            case _:
                link.abort("The program ended in a way that its test could not follow.")


class ProgramSession:
    """What the `program` fixture gives a test: a running program to read from and type to."""

    def __init__(self, link: TestLink, args: tuple[str, ...], seed: int) -> None:
        self.transcript = ""
        self._link = link
        self._unread = ""
        self._program = Program(link, {"args": args, "seed": seed})
        self._listen()

    @property
    def exit_code(self) -> int | None:
        return self._program.exit_code

    @property
    def running(self) -> bool:
        """Whether it is waiting for input."""
        return self.exit_code is None

    def read(self) -> str:
        """What it has printed since the last `read` or `send`, prompts too."""
        unread, self._unread = self._unread, ""
        return unread

    def send(self, line: object) -> str:
        """Type a line, and return what the program prints in answer."""
        if not self.running:
            raise AssertionError(f"The program had already ended when the test wanted to type {line}.")
        self.transcript += f"{line}\n"
        self._unread = ""
        self._program.type(f"{line}\n")
        self._listen()
        return self.read()

    def end_input(self) -> str:
        """Say that no more input will come, and return what it prints until it ends."""
        self._unread = ""
        while self.running:
            self._program.type("")
            self._listen()
        return self.read()

    def _listen(self) -> None:
        """Take the new output, and fail the test if the program crashed."""
        printed = "".join(text for stream, text in self._program.output if stream == "stdout")
        self._program.output.clear()
        self._unread += printed
        self.transcript += printed
        if self._program.crashed:
            self._link.fail_test("Your program stopped with a traceback.")
