"""Replaces `subprocess.Popen` and `os.system` for tests.

No cell can start a process, so a command that starts Python runs in the learner's cell instead. Any other
command leaves the test unjudged.
"""

from __future__ import annotations

import ast
import io
import os
import subprocess
import sys
from collections.abc import Callable, Collection
from io import FileIO
from traceback import walk_stack
from types import GenericAlias
from typing import Any, ClassVar, Self

from ...original_builtins import BUILTINS
from . import commands
from .dynamic_code import gives_verdict
from .link import TestLink
from .programs import Program

__builtins__ = BUILTINS

_REFUSED = {
    **dict.fromkeys(("os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn"), "starts a process"),
    **dict.fromkeys(("socket.bind", "socket.connect", "socket.getaddrinfo"), "uses the network"),
}


class _Pipe(io.RawIOBase):
    """One of the program's streams. Reading calls `resume` until there is something to read."""

    def __init__(self, resume: Callable[[], bool] | None = None) -> None:
        self.data = bytearray()
        self._resume = resume

    def readable(self) -> bool:
        return bool(self._resume)

    def writable(self) -> bool:
        return not self._resume

    def write(self, data: Any, /) -> int:
        self.data += data
        return len(data)

    def readinto(self, buffer: Any, /) -> int:
        while not self.data and self._resume and self._resume():
            pass
        size = min(len(buffer), len(self.data))
        buffer[:size], self.data[:size] = self.data[:size], b""
        return size


class Popen:
    """Replaces `subprocess.Popen`. The program starts when the test first reads from it or waits for it."""

    link: ClassVar[TestLink]
    modules: ClassVar[Collection[str]]  # What `python -m` can run.
    pid = 2
    __class_getitem__: Any = classmethod(GenericAlias)

    def __init__(
        self,
        args: Any,
        bufsize: int = -1,
        executable: Any = None,
        stdin: Any = None,
        stdout: Any = None,
        stderr: Any = None,
        *,
        shell: bool = False,
        cwd: Any = None,
        env: Any = None,
        **options: Any,
    ) -> None:
        self.args, self.returncode = args, None
        command = commands.read(args, shell=shell)
        folder = os.path.abspath(cwd or ".")
        if not command or not self._can_run(command, folder):
            raise self.link.unsupported("starts another program than yours")
        self._request = {
            "kind": command.kind,
            "target": command.target,
            "args": command.args,
            "merges": command.merges_errors or stderr == subprocess.STDOUT,
            "folder": folder,
            "environ": env and tuple(env.items()),
        }
        self._program: Program | None = None
        self._input, self._is_interactive = _Pipe(), stdin == subprocess.PIPE
        if command.input_file:
            with FileIO(os.path.join(folder, command.input_file)) as file:
                self._input.write(file.readall())
        elif command.typed or hasattr(stdin, "read"):
            typed = command.typed or stdin.read()
            self._input.write(typed.encode() if isinstance(typed, str) else typed)
        if command.output_file:
            stdout = FileIO(os.path.join(folder, command.output_file), "w")
        self._targets = {"stdout": stdout, "stderr": stderr}
        self._pipes = {name: _Pipe(self._resume) for name in self._targets}
        self.stdin = self._wrap(io.BufferedWriter(self._input), options) if self._is_interactive else None
        self.stdout, self.stderr = (
            self._wrap(io.BufferedReader(self._pipes[name]), options) if target == subprocess.PIPE else None
            for name, target in self._targets.items()
        )

    def _can_run(self, command: commands.PythonCommand, folder: str) -> bool:
        """Whether the learner's cell can run this command.

        That cell lacks the tests' own scripts, and must not run code that gives a verdict.
        """
        if command.kind == "code":
            return not gives_verdict(ast.parse(command.target))
        if command.kind == "module":
            return command.target in self.modules
        path = os.path.join(folder, command.target)
        return self.link.files.relative(path) is not None and not self.link.files.is_private(path)

    @staticmethod
    def _wrap(stream: Any, options: dict[str, Any]) -> Any:
        if not any(map(options.get, ("text", "universal_newlines", "encoding", "errors"))):
            return stream
        return io.TextIOWrapper(stream, options.get("encoding") or "utf-8", options.get("errors"))

    def _resume(self) -> bool:
        """Let the program run until it next needs input. False if it has ended, or must wait for more."""
        if self.returncode is not None:
            return False
        is_open = bool(self.stdin and not self.stdin.closed)
        if self.stdin and is_open:
            self.stdin.flush()
        if not self._program:
            whole = None if is_open else bytes(self._input.data)
            self.link.files.share_named((whole or b"").decode(errors="replace").splitlines()[:100])
            self._program = Program(self.link, self._request | {"stdin": whole})
        elif self._program.was_abandoned:
            raise self.link.unsupported("runs two programs at the same time")
        elif self._input.data or not is_open:
            typed, self._input.data = self._input.data, bytearray()
            self._program.type(typed.decode(errors="replace"))
        else:
            return False
        self._deliver(self._program.output)
        self.returncode = self._program.exit_code  # type: ignore[assignment]
        return True

    def _deliver(self, output: list[tuple[str, str]]) -> None:
        """Send the program's output to the pipes, files or streams that the test chose."""
        for name, text in output:
            target = self._targets[name]
            if target == subprocess.PIPE:
                self._pipes[name].data += text.encode()
            elif target is None:
                getattr(sys, name).write(text)
            elif hasattr(target, "write"):
                target.write(text if isinstance(target, io.TextIOBase) else text.encode())
                target.flush()
        output.clear()

    def poll(self) -> int | None:
        while self._resume():
            pass
        return self.returncode

    def wait(self, timeout: float | None = None) -> int:
        code = self.poll()
        seconds = self._program.seconds if self._program else 0
        if code is None or (timeout is not None and seconds > timeout):
            raise subprocess.TimeoutExpired(self.args, timeout or 0)
        return code

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, Any]:  # noqa: A002
        if self.stdin and not self.stdin.closed:
            if input:
                self.stdin.write(input)
            self.stdin.close()
        self.wait(timeout)
        return self.stdout and self.stdout.read(), self.stderr and self.stderr.read()

    def send_signal(self, number: int) -> None:
        if self.poll() is None:
            Program.abandon_current()
            self.returncode = -number  # type: ignore[assignment]

    def terminate(self) -> None:
        self.send_signal(15)

    def kill(self) -> None:
        self.send_signal(9)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.stdin:
            self.stdin.close()
        self.poll()


def install(link: TestLink, modules: Collection[str], learners: Collection[str]) -> None:
    """Replace the functions, and leave a test unjudged if it starts a process or uses the network.

    `modules` are what `python -m` may run. `learners` are the paths of the learner's files in a shared cell,
    whose own attempts are refused as in any run.
    """

    def is_learners_doing() -> bool:
        return any(frame.f_code.co_filename in learners for frame, _ in walk_stack(sys._getframe()))

    def on_event(event: str, _args: object) -> None:
        if event in _REFUSED and not is_learners_doing():
            raise link.unsupported(_REFUSED[event])

    def system(command: str) -> int:
        return real_system(command) if is_learners_doing() else Popen(command, shell=True).wait() << 8

    real_system = os.system
    Popen.link, Popen.modules = link, {*modules, "doctest"}
    vars(subprocess)["Popen"], vars(os)["system"] = Popen, system
    sys.addaudithook(on_event)
