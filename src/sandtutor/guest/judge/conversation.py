"""What the `program` fixture gives a test: the learner's program, running, to read from and type to."""

from __future__ import annotations

from .guard import TestLink


class Conversation:
    """The program runs until it asks for input or ends, so nothing here ever waits on a guess."""

    def __init__(self, link: TestLink, args: tuple[str, ...], seed: int) -> None:
        self.exit_code: int | None = None
        self.transcript = ""
        self._link = link
        self._unread = ""
        self._is_abandoned = False
        link.used = True
        self._go_on("run", (args, seed))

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
        self._go_on("return", (f"{line}\n",))
        return self.read()

    def end_input(self) -> str:
        """Say that no more input will come, and return what it prints until it ends."""
        self._unread = ""
        while self.running:
            self._go_on("return", ("",))
        return self.read()

    def abandon(self) -> None:
        """End it where it waits. One that will not end is left running."""
        self._is_abandoned = True
        if self.running and not self._link.broken:
            self._go_on("raise", (SystemExit(),))

    def _go_on(self, verb: str, values: tuple[object, ...]) -> None:
        link = self._link
        printed = link.printed = []
        try:
            link.send(verb, values)
            verb, answer = link.wait("type")
        finally:
            link.printed = None
            self._unread += "".join(printed)
            self.transcript += "".join(printed)
        match verb, answer:
            case "type", _:
                return
            case "return", [(int(code), bool(crashed))]:
                self.exit_code = code
                if crashed and not self._is_abandoned:
                    link.fault = link.fault or "Your program stopped with a traceback."
            case _:
                link.break_down("The program ended in a way that its test could not follow.")
