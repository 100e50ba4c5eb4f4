"""Whoever watches a program while it runs, and feeds it."""

from typing import Protocol

from sandtutor.sandbox.cell import Stream


class Console(Protocol):
    is_person: bool
    """Whether the wall clock stops while the program waits for this console."""

    has_input: bool
    """False if the program's input was given ahead."""

    merges_output: bool
    """Whether both output streams end up in one place. They then travel as STDOUT, to keep their order."""

    def show(self, stream: Stream, text: str) -> None:
        """Must not block: no limit is checked meanwhile."""

    def poll_input(self) -> bytes | None:
        """Must not block. None means nothing yet, and empty bytes that no more will come."""
