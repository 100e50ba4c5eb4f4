"""The interface between a running program and a terminal or page: live output, and typed input."""

from typing import Protocol

from sandtutor.sandbox.cell import Stream


class Console(Protocol):
    """Shows what a program prints as it runs, and supplies its input."""

    is_person: bool
    """Whether the wall clock stops while the program waits for this console."""

    has_input: bool
    """Whether input comes from this console. If not, the Job's `stdin` is the input."""

    merges_output: bool
    """Whether both output streams end up in one place. They then travel as STDOUT, to keep their order."""

    def show(self, stream: Stream, text: str) -> None:
        """Show a piece of output. It must not block, since no limit is checked meanwhile."""

    def poll_input(self) -> bytes | None:
        """Return typed input without blocking: None if there is none yet, and b"" at its end."""
