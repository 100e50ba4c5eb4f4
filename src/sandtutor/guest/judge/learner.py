"""The learner's end of the bridge: it runs the learner's code for a test in the other cell.

It trusts the tests' cell, and does whatever that asks.
"""

from __future__ import annotations

import _thread
import contextlib
import importlib
import io
import sys
import types
from collections import ChainMap
from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NoReturn

from .. import console, plots, sleeps
from ..bridge import copies
from ..bridge.codec import Codec
from ..bridge.errors import UnsupportedError
from ..bridge.folders import SharedFolder
from ..bridge.link import BrokenBridgeError, Link
from ..bridge.names import Libraries, Location
from ..determinism import seed_random
from ..original_builtins import BUILTINS
from ..program import ROLES, GuestProgram
from ..tracing import tracer
from . import CALL_VERBS, cases, whole_programs
from .process_state import ProcessState
from .recording import Recorder
from .workspace import Workspace, has_spare_descriptors

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

__builtins__ = BUILTINS

_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset, dict)}


class _TestInput(io.RawIOBase):
    """The learner's standard input. Each line is fetched from the test when the code reads it."""

    def __init__(self, link: Link) -> None:
        self.was_read = False
        self._link = link
        self._rest = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: WriteableBuffer, /) -> int:
        self.was_read = True
        self._rest = self._rest or self._link.ask("type").encode()
        view = memoryview(buffer)
        size = min(len(view), len(self._rest))
        view[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


class _LearnerCodec(Codec):
    """Also decodes a library's object by its name, which the tests' cell never does for the learner."""

    _peer: LearnerLink

    def decode(self, tree: Any) -> Any:
        if type(tree) is list and tree[0] == "library":
            return self._peer.process_state.find(*tree[1:])
        return super().decode(tree)


class LearnerLink(Link):
    """Answers the requests of the tests' cell. Each `do_` method handles one verb."""

    trusts_peer = True

    def __init__(self, workspace: Workspace, job: dict[str, Any]) -> None:
        super().__init__(workspace.guest.channel, workspace.folder)
        self._libraries = Libraries(self.folder, job["provided"])
        self.codec = _LearnerCodec(self, self._libraries, 1)
        self.files = SharedFolder(self.folder, job["files"])
        self.process_state = ProcessState(job["files"])
        self._workspace = workspace
        self._threads = 0
        self._loop: Any = None
        self._open_input()

    def _open_input(self) -> None:
        self._input = _TestInput(self)
        console.read_from(self._input)
        self.process_state.set_baseline()

    def library_class(self, place: Location | None) -> type | None:
        kind = place and self._libraries.resolve(*place)
        return kind if issubclass(type(kind), type) else None

    def subclass(self, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> type:
        self.ask("unsupported")
        raise UnsupportedError(f"{name} cannot be built on a class of the test's")

    def too_large(self) -> NoReturn:
        self.send_bare("too_large")
        while True:
            self._channel.receive()

    def ask_second_opinion(self) -> None:
        self.process_state.note("second_opinion")

    def take_events(self) -> Any:
        return self.process_state.take_events()

    def apply_events(self, events: Any) -> None:
        for what, *details in events:
            if what == "drop":
                self.codec.shared.drop(*details)
            else:
                self.process_state.change(what, *details)
        if events:
            self.process_state.set_baseline()

    def do_drop_unused(self) -> tuple[int, ...]:
        """Stop sharing the containers that this side no longer uses, and return their numbers."""
        return self.codec.shared.drop_unused()

    def do_set(self, target: Any, name: str, value: Any) -> None:
        """Set an attribute. On a library it is recorded as a patch, so that a spy can reach the original."""
        if place := self._libraries.locate(target):
            self.process_state.change("patch", place, name, value)
        else:
            super().do_set(target, name, value)

    def do_import(self, name: str, dropped: tuple[str, ...]) -> Any:
        """Import a module, after forgetting those that the test has `dropped` from its `sys.modules`."""
        for one in dropped:
            sys.modules.pop(one, None)
        with self._importing():
            return importlib.import_module(name)

    def do_reload(self, module: types.ModuleType) -> None:
        with self._importing():
            importlib.reload(module)

    @contextlib.contextmanager
    def _importing(self) -> Iterator[None]:
        """Count the threads that an import starts, so that they are not blamed on a later test."""
        try:
            yield
        finally:
            self._threads = _thread._count()

    def do_execute(self, source: tuple[str, str, str, int], names: Any, inner: Any) -> Any:
        """Run source that the tests' cell must not run.

        `names` are its globals, or a module that has them, and `inner` its locals.
        """
        names = vars(names) if isinstance(names, types.ModuleType) else names
        return self._workspace.run_source(*source, names, names if inner is None else inner)

    def do_globals(self, module: types.ModuleType) -> Any:
        """Return a module's globals, in a form that crosses as a proxy and not as a copy."""
        return ChainMap(vars(module))  # A dict would be copied.

    def do_value(self, target: Any, like: str) -> Any:
        """Convert an object to the plain value that it stands for, or return None if there is none.

        `like` is "number", or the name of the built-in type that the test compares it with.
        """
        for base, plain in copies.PLAIN_BASES.items():
            if issubclass(type(target), base):
                return plain(target)
        with contextlib.suppress(Exception):
            if like == "number":
                return float(target) if hasattr(type(target), "__float__") else Fraction(str(target))
            if like == "str":
                return str.__str__(str(target))
            if like in _COLLECTIONS and hasattr(type(target), "__len__"):
                return _COLLECTIONS[like](target)
        return None

    def do_locate(self, target: Any) -> Location | None:
        """Return where a library defines this object, if one does."""
        return self._libraries.locate_constant(target)

    def do_type_of(self, target: Any) -> type:
        return type(target)

    def do_subclass(self, name: str, bases: tuple[type, ...], members: tuple[Any, ...]) -> type:
        """Create a test's subclass of a learner's class. See tester/subclasses.py."""
        names = {key: wrap(*parts) if wrap else parts[0] for key, wrap, parts in members}
        return types.new_class(name, bases, exec_body=lambda namespace: namespace.update(names))

    def do_inherited(self, kind: type, subject: Any, name: str) -> Any:
        """Look a name up for `super()` in a test's subclass."""
        return getattr(super(kind, subject), name)

    def do_await(self, coroutine: Any) -> Any:
        self._loop = self._loop or __import__("asyncio").new_event_loop()
        return self._loop.run_until_complete(coroutine)

    def do_unpickle(self, data: bytes) -> tuple[Any, int]:
        """Load a pickle that the tests' cell must not. Returns its value and its length in bytes."""
        stream = io.BytesIO(data)
        return __import__("pickle").load(stream), stream.tell()

    def do_find_doctests(self, target: Any, name: str | None, recurse: bool, with_globals: bool) -> Any:
        found = __import__("doctest").DocTestFinder(recurse=recurse).find(target, name)
        return tuple((test.docstring, test.name, test.globs if with_globals else None) for test in found)

    def do_end_test(self) -> bool:
        """Restore the streams after a test, and say whether the cell can be used for another.

        It cannot if the test left a thread running, or many files open.
        """
        if any(getattr(stream, "closed", False) for stream in (sys.stdin, sys.stdout, sys.stderr)):
            console.open_streams()
            self._open_input()
        elif self._input.was_read:
            self._open_input()
        return _thread._count() <= self._threads and has_spare_descriptors()

    def do_report(self, error: BaseException) -> None:
        """Print the traceback of the learner's exception, and report it to the host."""
        self._workspace.guest.ending.report(error)

    def do_run(self, request: tuple[tuple[str, Any], ...]) -> tuple[int, bool, float]:
        """Run the whole program. `request` holds the keyword arguments of `whole_programs.run`."""
        self._open_input()
        try:
            return whole_programs.run(self._workspace, self.process_state, **dict(request))
        finally:
            console.open_streams()
            self._open_input()


class _TracedLink(LearnerLink):
    """Also traces the learner's code line by line, when the tutor reruns one test."""

    _wanted: tuple[int, ...] | None = None
    _calls = _depth = 0

    def do_trace(self, calls: tuple[int, ...]) -> None:
        """Trace these calls of the test that is starting, or all if there are none."""
        self._wanted, self._calls = calls, 0

    def answer(self, verb: str, values: Any) -> None:
        guest = self._workspace.guest
        if self._wanted is not None and verb in CALL_VERBS:
            self._calls += 1
            if self._wanted and self._calls not in self._wanted:
                if not self._depth:  # Otherwise it is part of another call, by way of a callback.
                    tracer.pause()
            elif not sys.gettrace():
                guest.start_tracing("calls")
        elif self._wanted is not None and verb == "end_test":
            guest.finish_tracing()
        self._depth += 1
        try:
            super().answer(verb, values)
        finally:
            self._depth -= 1


class _RecordedLink(LearnerLink):
    """Also records each test's requests as a script. It is used only on the solution."""

    _recorder = Recorder()
    _asked: str | None = None

    def answer(self, verb: str, values: Any) -> None:
        if verb == "end_test":
            self._workspace.guest.channel.send("Recorded", script=self._recorder.take())
        self._asked = self._recorder.write(verb, values)
        super().answer(verb, values)

    def send(self, verb: str, values: tuple[Any, ...]) -> None:
        if verb not in ("return", "raise"):
            self._recorder.write("callback", ())
        elif self._asked:
            self._recorder.keep(self._asked, values[0])
        super().send(verb, values)


def serve(guest: GuestProgram, job: dict[str, Any]) -> None:
    """Load the learner's files, and answer the tests' cell until the host ends this one."""
    sleeps.skip_sleeps()
    workspace = Workspace(guest, job)
    workspace.serve_imports()
    seed_random(0)
    plots.keep_figures_open()
    sys.argv = [job["entry"]]
    kind = {"calls": _TracedLink, "script": _RecordedLink}.get(job["trace"], LearnerLink)
    try:
        kind(workspace, job).wait()
    except BrokenBridgeError as error:
        guest.ending.report(error)


ROLES.update(cases=cases.serve, learner=serve)
