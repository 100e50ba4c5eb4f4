"""The tests' end of the bridge.

It trusts nothing that the learner's cell sends, and records whatever must override a test's own verdict.
"""

from __future__ import annotations

import functools
import logging
import re
import sys
import types
import warnings
from _thread import get_ident
from abc import ABCMeta
from pathlib import PurePath
from typing import Any, NoReturn

import pytest

from ... import sleeps
from ...bridge import copies, errors, proxies
from ...bridge.codec import Codec
from ...bridge.errors import UnsupportedError
from ...bridge.link import Link
from ...bridge.names import Libraries, Location
from ...bridge.proxies import is_proxy
from ...channel import Channel
from ...original_builtins import BUILTINS
from .. import CALL_VERBS
from . import access, subclasses
from .calls import CallLog
from .comparisons import Comparisons
from .files import TestsFolder
from .identity import unwrapped
from .namespaces import Namespace
from .patches import Patches
from .provenance import Provenance

__builtins__ = BUILTINS

_CONTROL_EXCEPTIONS = {"SkipTest", "Skipped", "XFailed", "Exit", "Interrupted", "_ShouldStop"}
_EXITS = (SystemExit, KeyboardInterrupt, GeneratorExit, MemoryError)
# With such a field in a template, `str.format` would read the test's globals.
_WALKING_FIELD = re.compile(
    r"\.(__globals__|__builtins__|__closure__|__code__|[a-z]{2}_frame)[.\[][^{}]{0,200}\}"
)
_TEST_PACKAGES = ("unittest", "bdb", "doctest", "pytest", "_pytest", "pluggy")
# Real arrays and tables cross as copies. A proxy must not pass for one, or library code would give a test's
# expected value to its methods.
_ARRAYS = {"ndarray", "generic", "NDFrame", "Index"}
_NAMES = ("__name__", "__qualname__", "__module__")
_WRAPPED = ("_mock_wraps", "_mock_side_effect")
# Prefixes of attributes that a proxy never has. pytest looks for the first three on all that a test file
# imports. With the rest, numpy and pandas would let the learner's object do their work.
_NOT_ASKED = ("__test__", "_pytest", "pytestmark", "__array_", "__pandas_", "_typ")
_MIN_SHARED_LIMIT = 5000  # Above this many shared items, unused containers are dropped.
_MAX_SLEEP_SECONDS = 1e9
_TOO_LARGE = "passes a value of more than 8 MB, or a very deeply nested one"


class _TestCodec(Codec):
    """Tracks which objects the test has passed to the learner, and all text that comes back."""

    _peer: TestLink

    def __init__(self, link: TestLink) -> None:
        super().__init__(link, link.libraries, 0)
        self._passed: set[int] = set()
        self._named: set[int] = set()
        self.plain_subclasses: set[str] = set()  # Names of the learner's subclasses of `str` and such.
        self._record = link.provenance.record_value

    def was_passed(self, value: Any) -> bool:
        """Whether the test itself gave this object to the learner's code."""
        return id(value) in self._passed

    def offer(self, value: Any) -> Any:
        """Encode a test's object for the learner: by name, or as a proxy if `access` allows."""
        if (remote := unwrapped(value)) is not value:
            return self.encode(remote)
        is_error = issubclass(type(value), type) and issubclass(value, BaseException)
        if not is_error and (place := self._peer.locate(value)):
            return ["library", *place]  # The learner gets an `open` of its own, not the test's.
        if not access.may_cross(value):
            self._peer.unsupported(f"hands its own {type(value).__name__} object to your code")
            return None
        # A class does not count as passed just because it was described with one of its objects, or because
        # the learner named it and had it sent back.
        if id(value) not in self._named:
            self._passed.add(id(value))
        return super().offer(value)

    def decode(self, tree: Any) -> Any:
        """Decode a value from the learner's cell, and record its text for `provenance`."""
        value = super().decode(tree)
        kind = type(value)
        if kind is str:
            self._record(value)
            if "}" in value and _WALKING_FIELD.search(value):
                self._peer.unsupported("gets a template from your code that would read the test's variables")
        elif kind is bytes or kind is bytearray:
            self._peer.provenance.record_bytes(bytes(value))
        elif issubclass(kind, type):
            if self.is_theirs(value) and value.__module__ != "builtins":
                self._record(value.__qualname__)
                if type(value) is proxies.ProxyClass and (base := proxies.plain_base(value)):
                    self.plain_subclasses |= {value.__name__, base.__name__}
            if id(value) not in self._passed:
                self._named.add(id(value))
        return value

    def _decode_class(self, tree: Any) -> type:
        """Refuse one of pytest's or unittest's classes as the class or base of a learner's object."""
        kind = super()._decode_class(tree)
        if not self.is_theirs(kind) and _controls_tests(kind):
            raise TypeError("a class that steers the tests")
        return kind


class TestLink(Link):
    """The test's connection to the learner's cell.

    Three attributes override the current test's verdict, whatever exceptions it catches:

    - `violation`: the learner's code did something forbidden, so the test fails.
    - `unjudged`: the test does something that the bridge cannot carry.
    - `needs_second_opinion`: the bridge had to guess, so a pass must be confirmed in one cell.
    """

    trusts_peer = False
    codec: _TestCodec
    files: TestsFolder

    def __init__(self, channel: Channel, folder: str, job: dict[str, Any]) -> None:
        super().__init__(channel, folder)
        own = {name: data for name, data in job["files"].items() if name not in job["learners_files"]}
        learners = {name: job["files"][name] for name in job["learners_files"]}
        self.descriptors = channel.commands, channel.reports
        self.expected_names: list[str] = job["expected_names"]
        self.libraries = Libraries(folder, job["provided"])
        self.provenance = Provenance(own)
        self.patches = Patches(self.libraries, folder)
        self.comparisons = Comparisons(self)
        self.files = TestsFolder(self, own, job["provided"], learners)
        self.codec = _TestCodec(self)
        self.log = CallLog(folder)
        self.own_files: dict[str, bytes] = own
        self.used = False
        self.is_collecting = True
        self.has_received_data = (
            False  # The learner's side has given more than modules, functions and classes.
        )
        self._names_exit = any(b"SystemExit" in own[name] for name in own if name.endswith(".py"))
        self.printed: list[tuple[str, str]] | None = None
        self._depth = self._serving = 0
        self._is_alone: bool = job["only_list"]
        self._thread = get_ident()
        self._stdin = sys.stdin
        self._shared_limit = _MIN_SHARED_LIMIT
        self._dropped: tuple[int, ...] = ()
        self._events: list[Any] = []
        self._is_mock_changed = False
        self.begin_test()

    def begin_test(self) -> None:
        self.violation: str | None = None
        self.unjudged: str | None = None
        self.needs_second_opinion = self.suspects_bridge = False
        self.comparisons.begin_test()
        self.log.calls.clear()
        self._raised_here: list[BaseException] = []
        self.provenance.begin_test()

    def fail_test(self, why: str) -> AssertionError:
        """Fail the test for something that the learner's code must not do. Returns an error to raise."""
        self.violation = self.violation or why
        return AssertionError(why)

    def unsupported(self, what: str) -> UnsupportedError:
        """Leave the test unjudged, and return an error to raise.

        `what` completes "a test that ...", and must hold no text of the learner's.
        """
        self.unjudged = self.unjudged or what
        return UnsupportedError(f"sandtutor cannot judge a test that {what}")

    def ask_second_opinion(self) -> None:
        self.needs_second_opinion = True

    @property
    def is_serving(self) -> bool:
        """Whether the code now running in this cell was called by the learner's code."""
        return bool(self._serving)

    def too_large(self) -> NoReturn:
        self.unsupported(_TOO_LARGE)
        self.abort("A value was too large to pass between the code and its test.")

    def ask(self, verb: str, *values: Any) -> Any:
        """Send a request to the learner's cell, and record what it means for the current test."""
        self.used = True
        if sys.gettrace() or sys.getprofile():
            raise self.unsupported("traces your code as it runs")
        if get_ident() != self._thread:
            self.ask_second_opinion()  # The bridge serialises calls, which hides races.
        outermost = not self._depth
        if outermost:
            self._prepare(verb, values)
        self._depth, value = self._depth + 1, None
        try:
            value = self._ask(verb, *values)
        finally:
            self._depth -= 1
            is_plain_import = value is not None and (verb == "import" or (verb == "get" and callable(value)))
            self.has_received_data |= not is_plain_import
            self._replay_events()
        return value

    def _ask(self, verb: str, *values: Any) -> Any:
        try:
            return self._ask_and_log(verb, *values)
        except BaseException as error:
            name = values[1] if verb == "operate" else self.log.name_of(values[0]) if verb == "call" else None
            self._check_exception(error, may_stop=name in ("send", "throw", "__next__"))
            raise

    def _ask_and_log(self, verb: str, *values: Any) -> Any:
        if verb not in CALL_VERBS:
            return super().ask(verb, *values)
        with self._turn:
            number = self.log.next_number
            try:
                value = super().ask(verb, *values)
            except BaseException as error:
                self.log.end(number, error)
                raise
            self.log.end(number, value)
            return value

    def _prepare(self, verb: str, values: tuple[Any, ...]) -> None:
        """Before a request from test code: prune the shared containers, and share the files that it names."""
        self._raised_here.clear()
        if (shared := self.codec.shared).size > self._shared_limit:
            shared.drop(self._ask("drop_unused"))
            self._dropped += shared.drop_unused()
            self._shared_limit = max(2 * shared.size, _MIN_SHARED_LIMIT)
        if verb in ("call", "set"):
            self.comparisons.forget_values()
        if verb == "call":
            self.files.share_named([*values[1], *(value for _, value in values[2])])

    def get(self, target: Any, name: str) -> Any:
        """Read an attribute of a learner's object, unless its answer could mislead the test or pytest."""
        if name in access.MOCK_CONTROLS and (self._is_mock_changed or name.startswith("assert_")):
            raise self.unsupported("finds one of your objects in the place of a mock")
        self.comparisons.check_read(target, name)
        if name.startswith(_NOT_ASKED) and not name.startswith(("__array__", "_type")):
            raise AttributeError(name)
        if name == "__dict__" and proxies.is_module(target):
            return Namespace(self, target)
        value = self.ask("get", target, name)
        if name in _NAMES and value is not None and type(value) is not str:
            raise self.unsupported("reads a name from your code that is not text")
        if callable(value):
            self.log.name(value, name, target)
        return value

    def operate(self, target: Any, name: str, args: tuple[Any, ...]) -> Any:
        return self.comparisons.operate(target, name, args)

    def subclass(self, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> type:
        return subclasses.make(self, name, bases, namespace)

    def locate(self, value: Any) -> Location | None:
        """Return where a library defines this object, even if the test has patched that name."""
        return self.libraries.locate(value) or self.patches.location_before(value)

    def library_class(self, place: Location | None) -> type | None:
        """Return this side's copy of a library's class, if a proxy may safely pass for an instance."""
        kind: Any = self.libraries.resolve(*place) if place else None
        if not issubclass(type(kind), type) or is_proxy(kind) or self.libraries.locate(kind) != place:
            return None
        is_copied = copies.TYPES.get(kind.__name__) is kind or _ARRAYS & {
            one.__name__ for one in kind.__mro__
        }
        return None if is_copied or _controls_tests(kind) else kind

    def is_copy_of(self, proxy: Any, own: Any) -> bool:
        """Whether `proxy` stands for the learner's copy of the library object `own`."""
        place = self.locate(own) or self.libraries.locate_constant(own)
        if not place:
            return False
        theirs = self.ask("locate", proxy)
        is_place = type(theirs) is tuple and [*map(type, theirs)] == [str, str]
        return is_place and (theirs == place or self.libraries.resolve(*theirs) is own)

    def _check_exception(self, error: BaseException, *, may_stop: bool) -> None:
        """Stop an exception of the learner's from ending a test, or a loop, without a failure.

        Examples are SkipTest, SystemExit and StopIteration. With `may_stop`, the request was for an
        iterator's next item.
        """
        kind = type(error)
        if any(error is own for own in self._raised_here):
            return
        bases = (base for base in kind.__mro__ if base.__name__ in _CONTROL_EXCEPTIONS)
        is_control = _controls_tests(kind) or any(
            base.__module__.partition(".")[0] in ("builtins", *_TEST_PACKAGES) for base in bases
        )
        if not is_control and self._expects(kind):
            return
        if not is_control and not isinstance(error, _EXITS):
            if isinstance(error, StopIteration) and not may_stop:
                self.unsupported("gets a StopIteration from your code")
        elif errors.is_foreign(error) or self.codec.was_passed(error):  # Not one that a test's timer raised.
            self.fail_test(f"Your code raised {kind.__name__}, which would end the test early.")
            if not isinstance(error, Exception) or not errors.is_foreign(error):
                stand_in = RuntimeError(self.violation)
                vars(stand_in)["_instead_of_"] = error
                raise stand_in from None

    def _expects(self, kind: type) -> bool:
        """Whether the test's code names this kind of exit, as `pytest.raises(SystemExit)` does."""
        ending = next((one for one in (*_EXITS, StopIteration) if issubclass(kind, one)), None)
        if ending is SystemExit and self._names_exit and not self.is_collecting:
            return True  # If it is not caught after all, pytest counts a failure.
        frame: types.FrameType | None = sys._getframe()
        while frame and ending:
            if frame.f_code.co_filename.startswith((self.folder + "/", "<doctest")) and (
                ending.__name__ in frame.f_code.co_names
                or frame.f_code.co_filename.startswith("<")
                or any(one is ending for one in frame.f_locals.values())
            ):
                return True
            frame = frame.f_back
        return False

    def is_about_a_proxy(self, error: BaseException) -> bool:
        """Whether `error` is a TypeError that the real object would not have caused.

        C code refuses a proxy where it would accept the learner's subclass of `str` or `tuple`.
        """
        is_ours = type(error) is TypeError and not errors.is_foreign(error)
        return is_ours and not self.codec.plain_subclasses.isdisjoint(re.findall(r"\w+", str(error)))

    def take_events(self) -> Any:
        dropped, self._dropped = self._dropped, ()
        changes = [*self.patches.changes(), *[("drop", dropped)] * bool(dropped)]
        self.files.share_named(word for name, *rest in changes if name == "argv" for word in rest[0])
        return tuple(changes)

    def apply_events(self, events: Any) -> None:
        self._events += events or ()

    def _replay_events(self) -> None:
        """Repeat the learner's warnings, logs and sleeps here, for `warns`, `caplog` and the clocks."""
        events, self._events = self._events, []
        for item in events:
            match item:
                case ("second_opinion",):
                    self.ask_second_opinion()
                case "slept", float(seconds) if type(seconds) is float and 0 < seconds < _MAX_SLEEP_SECONDS:
                    sleeps.skip(seconds)
                case "warning", Warning() as warning if not isinstance(warning, StopIteration | SystemExit):
                    warnings.warn_explicit(warning, type(warning), "<learner>", 0)
                case "log", str(name), int(level), str(message) if type(name) is type(message) is str:
                    logging.getLogger(name).handle(logging.LogRecord(name, level, "", 0, message, (), None))

    def on_host_command(self, command: dict[str, Any]) -> None:
        """Write what the learner's code printed to this cell's streams, so that `capsys` sees it."""
        self.provenance.record_output(command["stream"], command["text"])
        if self.printed is not None:
            self.printed.append((command["stream"], command["text"]))
        else:
            getattr(sys, command["stream"]).write(command["text"])

    def answer(self, verb: str, values: Any) -> None:
        self._serving += 1
        try:
            super().answer(verb, values)
        finally:
            self._serving -= 1

    def send(self, verb: str, values: tuple[Any, ...]) -> None:
        if self._is_alone:
            raise self.unsupported("runs your code while the tests are listed without it")
        if verb == "raise":
            self._raised_here.append(values[0])
        elif verb in CALL_VERBS:
            self.log.begin(verb, values)
        super().send(verb, values)

    def do_type(self) -> str:
        """Return a line of the standard input that the test put in place, or nothing if it put none."""
        try:
            line = "" if sys.stdin is self._stdin else str(sys.stdin.readline())
        except OSError:  # pytest's stand-in for stdin raises, where a program would get end of file.
            self.ask_second_opinion()
            return ""
        self.files.share_named([line])
        return line

    def do_unsupported(self) -> None:
        self.unsupported("has a class that your code subclasses")

    def do_too_large(self) -> None:
        self.too_large()

    def do_call(self, target: Any, args: tuple[Any, ...], named: tuple[tuple[str, Any], ...]) -> Any:
        """Call a test's function or mock for the learner's code."""
        self.permit(target, "call")
        options = dict(named)
        opener = args[7] if len(args) == 8 and is_proxy(args[7]) else options.get("opener")
        if opener is not None or options.get("dir_fd") is not None:
            raise self.unsupported("opens a file by a number that your code may have given")
        # A spy on a library's function passes the call on to the learner's own copy of that function.
        wrapped = {key: vars(target).get(key) for key in _WRAPPED} if access.is_mock(target) else {}
        spied = {key: real for key, real in wrapped.items() if _is_function(real) and self.locate(real)}
        for key, real in spied.items():
            vars(target)[key] = functools.partial(self._call_there, real)
        try:
            result = target(*args, **options)
        finally:
            for key, real in spied.items():
                vars(target)[key] = real
        is_canned = bool(wrapped) and not any(map(callable, wrapped.values()))
        if is_canned or self.provenance.is_constant(result):
            self.files.share_named([result])
        return result

    def _call_there(self, function: Any, /, *args: Any, **named: Any) -> Any:
        return self.ask("call", function, args, tuple(named.items()))

    def do_get(self, target: Any, name: str) -> Any:
        if name == "__dict__" and self.codec.was_passed(target) and not isinstance(target, type):
            return {key: value for key, value in vars(target).items() if access.may_get(target, key)}
        return super().do_get(target, name)

    def do_set(self, target: Any, name: str, value: Any) -> None:
        if access.is_mock(target):
            self._is_mock_changed |= is_proxy(value)
            is_plain = value is None or type(value) in copies.TYPES.values() or isinstance(value, PurePath)
            if callable(value) or not (is_plain or is_proxy(value)):
                raise self.unsupported("has a mock that your code changes")
        super().do_set(target, name, value)

    def permit(self, target: Any, verb: str, name: str = "") -> None:
        """Raise unless the test passed `target` to the learner, and `access` allows this use of it."""
        if type(name) is not str or not self.codec.was_passed(target):
            self.needs_second_opinion = self.suspects_bridge = True
            raise TypeError("the test did not hand this over")
        if verb == "set" and not access.may_set(target, name):
            raise self.unsupported(
                "has an object in which your code replaces a method or a private attribute"
            )
        if verb == "get" and name and not access.may_get(target, name):
            is_there = (access.is_mock(target) and not name.startswith("__")) or access.has_attribute(
                target, name
            )
            if is_there and name not in ("__annotations__", "__type_params__"):
                self.needs_second_opinion = self.suspects_bridge = True
            raise AttributeError(f"{name} of the test's {type(target).__name__} object is out of reach")


def _controls_tests(kind: type) -> bool:
    """Whether pytest or unittest may act on objects of this class, as they do on `SkipTest`."""
    own = (base for base in type.__getattribute__(kind, "__mro__") if type(base) in (type, ABCMeta))
    return any(base.__module__.partition(".")[0] in _TEST_PACKAGES or _is_outcome(base) for base in own)


def _is_outcome(kind: type) -> bool:
    """Whether it is one of pytest's skip, fail and exit exceptions, whose `__module__` says "builtins"."""
    return issubclass(kind, pytest.fail.Exception.__base__ | pytest.exit.Exception)


def _is_function(value: Any) -> bool:
    return callable(value) and not (isinstance(value, type) and issubclass(value, BaseException))
