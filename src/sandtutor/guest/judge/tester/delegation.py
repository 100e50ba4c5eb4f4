"""Makes certain library functions run in the learner's cell when a test calls them on the learner's objects.

They inspect an object more deeply than a proxy allows, or would run the learner's text in this cell. To
delegate another function whose first argument is the object, add it to `_READERS`.
"""

from __future__ import annotations

import contextlib
import doctest
import functools
import importlib
import io
import pickle
import re
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

from ...bridge.errors import UnsupportedError
from ...bridge.proxies import is_proxy
from ...original_builtins import BUILTINS
from .identity import unwrapped
from .link import TestLink

__builtins__ = BUILTINS

_READERS = {
    "dataclasses": "_process_class asdict astuple fields is_dataclass replace",
    "dis": "code_info dis get_instructions",
    "inspect": "get_annotations getattr_static getclosurevars getcomments getdoc getfile getfullargspec "
    "getgeneratorstate getmodule getmro getsource getsourcefile getsourcelines isabstract isasyncgenfunction "
    "iscoroutinefunction isgeneratorfunction signature",
    "json": "dumps",
    "sys": "getsizeof",
    "typing": "get_args get_origin get_type_hints",
}


# Library functions that interpret text without `exec`. Each row has a word that a test using it contains, its
# module, its name, and a pattern for text that could reach the test's objects.
_INTERPRETERS = (
    (b"yaml", "yaml.constructor", "FullConstructor.find_python_name", ""),
    (b"yaml", "yaml.constructor", "FullConstructor.find_python_module", ""),
    (b"query", "pandas.core.computation.expr", "Expr.__init__", r"@|\.\s*[^\W\d]"),
    (b"eval", "pandas.core.computation.expr", "Expr.__init__", r"@|\.\s*[^\W\d]"),
)


def install(link: TestLink, sources: list[str], tests: list[bytes]) -> None:
    """Replace the functions. `sources` are the learner's files, and `tests` the exercise's Python files."""
    for module, names in _READERS.items():
        for name in names.split():
            real = getattr(sys.modules[module], name)
            _replace(module, name, _reader(link, real, sources if name.startswith("getsource") else None))
    _share_figures(link)
    _share_pickles(link)
    _share_doctests(link)
    _guard_interpreters(link, tests)


def _replace(module: str, name: str, function: Callable[..., Any]) -> None:
    """Put `function` in a library's module, under the name and docstring of the one it replaces."""
    functools.update_wrapper(function, getattr(sys.modules[module], name))
    # With this name, the other cell resolves it to the library's real function.
    function.__module__, function.__qualname__ = module, name
    setattr(sys.modules[module], name, function)


def _reader(link: TestLink, real: Callable[..., Any], sources: list[str] | None) -> Callable[..., Any]:
    """Wrap a function so that it runs remotely if its first argument is the learner's.

    With `sources`, it returns source code, which must really be in those files.
    """

    def read(*args: Any, **named: Any) -> Any:
        if not args or not link.codec.is_theirs(unwrapped(args[0])):
            return real(*args, **named)
        found = link.ask("call", read, args, tuple(named.items()))
        if sources and real.__name__ != "getsourcefile":
            text = found if type(found) is str else "".join(found[0])
            link.provenance.record_source(text)
            if not any(text.rstrip("\n") in source for source in sources):
                link.ask_second_opinion()
                if not link.locate(sys.modules.get(getattr(args[0], "__module__", ""))):
                    raise link.unsupported("reads source code that is not in your files")
        return found

    return read


def _guard_interpreters(link: TestLink, tests: list[bytes]) -> None:
    """Leave a test unjudged if it passes the learner's text to one of `_INTERPRETERS`."""

    def guarded(real: Callable[..., Any], pattern: str) -> Callable[..., Any]:
        def interpret(self: Any, text: Any, *args: Any, **named: Any) -> Any:
            if re.search(pattern, str(text)) and link.provenance.origin_of(str(text)) != "test":
                raise link.unsupported("lets a library run text that may be your code's")
            return real(self, text, *args, **named)

        return interpret

    for word, module, place, pattern in _INTERPRETERS:
        package = module.partition(".")[0]
        if any(word in test for test in tests) and (package in sys.modules or word.decode() == package):
            with contextlib.suppress(ImportError):
                kind, name = place.split(".")
                owner = getattr(importlib.import_module(module), kind)
                setattr(owner, name, guarded(getattr(owner, name), pattern))


def _share_figures(link: TestLink) -> None:
    """Forward pyplot's functions to the learner's cell, where the current figure is."""

    def forwarder() -> Callable[..., Any]:
        def draw(*args: Any, **named: Any) -> Any:
            return link.ask("call", draw, args, tuple(named.items()))

        return draw

    name = "matplotlib.pyplot"
    for key, value in list(getattr(sys.modules.get(name), "__dict__", {}).items()):
        if isinstance(value, FunctionType) and value.__module__ == name and not key.startswith("_"):
            _replace(name, key, forwarder())


def _share_pickles(link: TestLink) -> None:
    """Load a pickle here only if it is the test's own or plain data, and otherwise in the learner's cell.

    A pickle that names a class or a function can run anything.
    """
    real_dumps = pickle.dumps
    own: set[bytes] = set()
    is_trusted = [False]

    def on_event(event: str, _args: object) -> None:
        if event == "pickle.find_class" and not is_trusted[0]:
            raise link.unsupported("loads a pickle that may be your code's")

    class DataOnly(pickle.Unpickler):
        def find_class(self, module: str, name: str, /) -> Any:
            raise UnsupportedError

    def dumps(value: Any, *args: Any, **named: Any) -> Any:
        if is_proxy(value):
            return link.ask("call", dumps, (value, *args), tuple(named.items()))
        own.add(data := real_dumps(value, *args, **named))
        return data

    def load(file: Any, **named: Any) -> Any:
        start, data = file.tell(), file.read()
        is_file_own = type(name := getattr(file, "name", None)) is str and link.files.is_own(name)
        stream = io.BytesIO(data)
        is_trusted[0] = is_file_own or data in own
        try:
            value = (pickle.Unpickler if is_trusted[0] else DataOnly)(stream, **named).load()
            used = stream.tell()
        except UnsupportedError:
            value, used = link.ask("unpickle", data)
        finally:
            is_trusted[0] = False
        file.seek(start + used)
        return value

    _replace("pickle", "dumps", dumps)
    _replace(
        "pickle",
        "dump",
        lambda value, file, *args, **named: file.write(dumps(value, *args, **named)) and None,
    )
    _replace("pickle", "load", load)
    _replace("pickle", "loads", lambda data, /, **named: load(io.BytesIO(data), **named))
    sys.addaudithook(on_event)


def _share_doctests(link: TestLink) -> None:
    """Let `doctest` find the examples in the learner's docstrings, and record them as the learner's text."""
    real_find, real_parse = doctest.DocTestFinder.find, doctest.DocTestParser.parse

    def parse(self: doctest.DocTestParser, string: str, name: str = "<string>") -> Any:
        """Give each example the origin of the docstring that it is in."""
        parts = real_parse(self, string, name)
        is_own = link.provenance.origin_of(string) == "test"
        for part in parts:
            if isinstance(part, doctest.Example):
                (link.provenance.add_own_text if is_own else link.provenance.record_source)(part.source)
        return parts

    def find(
        self: Any, obj: Any, name: Any = None, module: Any = None, globs: Any = None, extraglobs: Any = None
    ) -> Any:
        if not is_proxy(unwrapped(obj)):
            return real_find(self, obj, name, module, globs, extraglobs)
        found = link.ask("find_doctests", obj, name, self._recurse, globs is None)
        given = dict(extraglobs or {})
        return [
            self._parser.get_doctest(text, {**(names or globs), **given}, str(title), None, None)
            for text, title, names in found
        ]

    doctest.DocTestParser.parse = parse  # type: ignore[method-assign]
    doctest.DocTestFinder.find = find  # type: ignore[method-assign]
