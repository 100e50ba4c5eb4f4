"""Non-blocking I/O on a cell's five pipes: stdin, stdout, stderr, commands and reports."""

import os
import select
import sys
from collections.abc import Collection
from typing import Any

from sandtutor.sandbox.cell import Stream

if sys.platform != "linux":
    raise ImportError("Linux only")

_CHUNK = 16 * os.sysconf("SC_PAGE_SIZE")  # All that a pipe holds.


class Pipes:
    """Our ends of the pipes, registered with `poll`.

    `far` holds the cell's ends, in the order of its descriptors. Call `close_far` once the cell has them.
    """

    def __init__(self, poll: Any) -> None:
        self.far: list[int] = []
        self._poll = poll
        self._owned: list[int] = []
        self._inputs: dict[Stream, int] = {}
        self._outputs: dict[int, Stream] = {}
        self._queued: dict[int, list[memoryview]] = {}

    def open(self) -> None:
        self._pipe_in(Stream.STDIN)
        self._pipe_out(Stream.STDOUT)
        self._pipe_out(Stream.STDERR)
        self._pipe_in(Stream.CONTROL)
        self._pipe_out(Stream.CONTROL)

    def _pipe_in(self, stream: Stream) -> None:
        far, near = os.pipe()
        self.far.append(far)
        self._owned.append(near)
        self._owned.append(os.dup(far))  # While we hold a reading end, no write can raise SIGPIPE.
        os.set_blocking(near, False)
        self._inputs[stream] = near

    def _pipe_out(self, stream: Stream) -> None:
        near, far = os.pipe()
        self.far.append(far)
        self._owned.append(near)
        os.set_blocking(near, False)
        self._outputs[near] = stream
        self._poll.register(near, select.POLLIN)

    def send(self, stream: Stream, data: bytes) -> None:
        """Queue `data`, and write what fits now. Empty `data` closes the stream once the queue is written."""
        if (descriptor := self._inputs.get(stream)) is not None:
            self._queued.setdefault(descriptor, []).append(memoryview(data))
            if not data:
                del self._inputs[stream]
            self._write(descriptor)

    def _write(self, descriptor: int) -> None:
        """Write from the queue until the pipe is full. An empty item in the queue closes the pipe."""
        queue = self._queued[descriptor]
        self._poll.register(descriptor, select.POLLOUT)
        while queue and queue[0]:
            try:
                queue[0] = queue[0][os.write(descriptor, queue[0]) :]
            except BlockingIOError:
                return
            if not queue[0]:
                del queue[0]
        self._poll.unregister(descriptor)
        if self._queued.pop(descriptor):
            self._owned.remove(descriptor)
            os.close(descriptor)

    def exchange(self, ready: Collection[int], *, has_ended: bool) -> list[tuple[Stream, bytes]]:
        """Write queued input and return new output, given the descriptors that a poll found `ready`."""
        for descriptor in self._queued.keys() & ready:
            self._write(descriptor)
        return self._read() if has_ended or not self._outputs.keys().isdisjoint(ready) else []

    def _read(self) -> list[tuple[Stream, bytes]]:
        """Read each output. CONTROL is read first and returned last, so earlier output never trails it."""
        chunks = []
        for descriptor, stream in reversed([*self._outputs.items()]):
            try:
                data = os.read(descriptor, _CHUNK)
            except BlockingIOError:
                continue
            if data:
                chunks.append((stream, data))
            else:
                self._poll.unregister(descriptor)
                del self._outputs[descriptor]
        return chunks[::-1]

    def close_far(self) -> None:
        while self.far:
            os.close(self.far.pop())

    def close(self) -> None:
        while self._owned:
            os.close(self._owned.pop())
