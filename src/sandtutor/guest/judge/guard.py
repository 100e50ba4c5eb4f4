"""The test's end of the bridge: what the learner's side may reach, and what fails a test outright."""

from __future__ import annotations

import random
import sys
import types
from collections.abc import Iterator
from typing import Any
from unittest import SkipTest, mock

from ..bridge.codec import Codec
from ..bridge.link import Link, working_folder
from ..bridge.proxies import Peer
from ..channel import Channel

# A test that patches one of these means the learner's code to see it.
_PATCHABLE = ("builtins", "datetime", "math", "os", "os.path", "random", "secrets", "time")
# Only calls and iteration: `gi_frame` and `__globals__` would lead to the test itself.
_SEALED = (
    types.FunctionType,
    types.MethodType,
    types.BuiltinFunctionType,
    types.GeneratorType,
    types.CoroutineType,
    types.AsyncGeneratorType,
)
# With these the learner could rewrite what a mock has recorded, or walk from it by a dotted name.
_MOCK_CONTROLS = {name for name in dir(mock.NonCallableMock()) if not name.startswith("_")}
_FORMATTING = ("format", "format_map")  # A template can walk to any attribute.
_STEERING = {"SkipTest", "Skipped", "XFailed", "Exit", "Interrupted", "_ShouldStop", "MemoryError"}
# They would end a test, or one of its loops, early and without a failure. A test that names one expects it.
_ONLY_IF_EXPECTED = (SystemExit, StopIteration)


class _TestCodec(Codec):
    def __init__(self, peer: Peer, first: int) -> None:
        super().__init__(peer, first)
        self._named: dict[int, type] = {}

    def decode(self, tree: Any) -> Any:
        value = super().decode(tree)
        if issubclass(type(value), type) and id(value) not in self.handed:
            self._named[id(value)] = value
        return value

    def has_handed(self, value: Any) -> bool:
        """A class is described along with its objects, and the learner can name it and have it sent back.

        Neither hands it over.
        """
        return id(value) in self.handed and id(value) not in self._named

    def vet(self, value: Any) -> bool:
        kind = type(value)
        if issubclass(kind, types.TracebackType):
            return False  # Every `__exit__` is passed one, and few look at it.
        package = kind.__module__.partition(".")[0]
        # Their methods read files and evaluate text.
        powerful = package in ("pandas", "_pytest", "pluggy") or (
            package == "numpy" and hasattr(kind, "dump")
        )
        if issubclass(kind, BaseException):
            return True
        if powerful or issubclass(kind, types.ModuleType) or not super().vet(value):
            self._peer.cannot_cross(f"the test's {kind.__name__} object")
            return False
        return True


class TestLink(Link):
    trusts_peer = False
    codec: _TestCodec

    def __init__(self, channel: Channel, folder: str, private: list[str]) -> None:
        super().__init__(channel, folder, private)
        self.codec = _TestCodec(self, 0)
        self.fault: str | None = None
        self.notices: list[str] = []
        self.last_call: tuple[Any, ...] | None = None
        self.last_value: Any = None
        self.names: dict[int, str] = {}
        self.used = False
        self.printed: list[str] | None = None
        self._depth = 0
        self._news: list[tuple[Any, ...]] = []
        self._here = folder
        self._stdin = sys.stdin
        self._usual: dict[str, dict[str, Any]] = {}
        self._pass_on_seeds()
        for module in _PATCHABLE:
            self._usual[module] = dict(vars(__import__(module, fromlist=["_"])))
        self._last_seen = dict(self._usual)

    def _pass_on_seeds(self) -> None:
        real_seed = random.seed

        def seed(a: Any = None, version: int = 2) -> None:
            real_seed(a, version)
            self._news.append(("seed", a, version))

        vars(random)["seed"] = seed

    def begin_test(self) -> None:
        self.fault = self.last_call = self.last_value = None

    def ask(self, verb: str, *values: Any) -> Any:
        self.used = True
        outermost = not self._depth
        if outermost and self.codec.shares_too_much():
            self.codec.stop_sharing()
            super().ask("forget")
        if outermost and verb == "call":
            self.last_call, self.last_value = (self.names.get(id(values[0])), *values[1:]), None
        self._depth += 1
        try:
            value = super().ask(verb, *values)
        except BaseException as error:
            is_next = verb == "operate" or (
                verb == "call" and self.names.get(id(values[0])) in ("send", "__next__")
            )
            self.judge(error, may_stop=is_next)
            raise
        finally:
            self._depth -= 1
        if verb == "get" and callable(value):
            self.names.setdefault(id(value), values[1])
        if outermost and verb in ("call", "get"):
            self.last_value = value
        return value

    def judge(self, error: BaseException, *, may_stop: bool) -> None:
        """Whatever the test goes on to catch."""
        names = {kind.__name__ for kind in type(error).__mro__}
        if ending := next((kind for kind in _ONLY_IF_EXPECTED if isinstance(error, kind)), None):
            allowed = (may_stop and ending is StopIteration) or self._expects(ending)
        else:
            allowed = (
                isinstance(error, Exception) and not isinstance(error, SkipTest) and not names & _STEERING
            )
            allowed = allowed or "_text_" not in vars(error)  # The test's own, come back from a callback.
        if not allowed:
            self.fault = (
                self.fault or f"Your code raised {type(error).__name__}, which would end the test early."
            )
            if not isinstance(error, Exception) or isinstance(error, SkipTest):
                stand_in = RuntimeError(self.fault)
                vars(stand_in)["_instead_of_"] = error
                raise stand_in from None

    def _expects(self, kind: type) -> bool:
        frame: types.FrameType | None = sys._getframe()
        while frame:
            if frame.f_code.co_filename.startswith(self.folder + "/") and (
                kind.__name__ in frame.f_code.co_names or any(one is kind for one in frame.f_locals.values())
            ):
                return True
            frame = frame.f_back
        return False

    def cannot_cross(self, what: str) -> Exception:
        if what not in self.notices:
            self.notices.append(what)
        return super().cannot_cross(what)

    def news(self) -> Any:
        news, self._news = self._news, []
        if (here := working_folder(self.folder)) != self._here:
            self._here = here
            news.append(("folder", here))
        for module, last in self._last_seen.items():
            if (now := vars(sys.modules[module])) != last:
                news += self._patches(module, last, now)
                self._last_seen[module] = dict(now)
        return tuple(news)

    def _patches(self, module: str, last: dict[str, Any], now: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
        usual = self._usual[module]
        for name in sorted(last.keys() | now.keys()):
            if (value := now.get(name)) is not last.get(name):
                is_patch = value is not usual.get(name) and callable(value)
                yield ("patch", module, name, value) if is_patch else ("patch", module, name)

    def overhear(self, order: dict[str, Any]) -> None:
        """What the learner's code prints goes where the test's own output would, so `capsys` sees it."""
        text = order["text"]
        if self.printed is not None and order["stream"] == "stdout":
            self.printed.append(text)
        else:
            getattr(sys, order["stream"]).write(text)

    def do_type(self) -> str:
        """A line from the standard input that the test put in place, if it did."""
        try:
            return "" if sys.stdin is self._stdin else str(sys.stdin.readline())
        except OSError:
            return ""  # pytest's own, which refuses to be read.

    def permit(self, target: Any, verb: str, name: str = "") -> None:
        if type(name) is not str or not self.codec.has_handed(target):
            raise TypeError("the test did not hand this over")
        if verb in ("call", "operate"):
            return
        is_class = isinstance(target, type)
        if (
            name.startswith("_")
            or isinstance(target, _SEALED)
            or (name in _FORMATTING and issubclass(target if is_class else type(target), str))
            or (is_class and (verb == "set" or name == "mro"))
            or (isinstance(target, mock.NonCallableMock) and name in _MOCK_CONTROLS)
        ):
            if not name.startswith("__"):
                self.cannot_cross(f"the attribute {name[:50]} of the test's {type(target).__name__} object")
            raise AttributeError(f"{name} of the test's {type(target).__name__} object is out of reach")
