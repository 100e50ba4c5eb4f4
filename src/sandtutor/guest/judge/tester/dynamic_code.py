"""Replaces `compile`, `exec` and `eval` in the tests' cell, so that only the test's own code runs there.

Any other code is sent to the learner's cell. That covers `exec` of their source, `eval` of a `repr`, `runpy`,
loading by path, and the examples in their docstrings.
"""

from __future__ import annotations
import __future__

import ast
import builtins
import sys
from collections import ChainMap
from collections.abc import Callable
from os import fsdecode
from types import CodeType, FrameType
from typing import Any, NamedTuple

from ...bridge.proxies import is_proxy
from ...original_builtins import BUILTINS
from . import identity
from .link import TestLink
from .namespaces import Namespace, may_enter, names_used

__builtins__ = BUILTINS

_FUTURE = sum(getattr(__future__, name).compiler_flag for name in ("annotations", "barry_as_FLUFL"))
_IMPORTERS = ("importlib._bootstrap", "_frozen_importlib", "_pytest.assertion.rewrite")
# Libraries that generate and run source, from names that they have validated.
_CODE_WRITERS = (
    "attr._make",
    "collections",
    "dataclasses",
    "hypothesis.internal.reflection",
    "unittest.mock",
)


class _CompileArgs(NamedTuple):
    """What a code object was compiled from, so that the learner's cell can compile it again."""

    text: str
    file: str
    mode: str
    flags: int


class DynamicCode:
    """Decides where each piece of dynamic code runs. `files` are all the files in this cell."""

    def __init__(self, link: TestLink, files: dict[str, bytes]) -> None:
        self._link = link
        self._files = files
        self._sources: dict[int, tuple[CodeType, _CompileArgs]] = {}
        self._taken: set[str] = set()

    def install(self) -> None:
        vars(builtins).update(compile=self._compile, exec=self._runner("exec"), eval=self._runner("eval"))
        sys.addaudithook(self._on_event)

    def _on_event(self, event: str, args: tuple[Any, ...]) -> None:
        """The audit hook, which stops code that is run without the replaced built-ins."""
        if event == "exec" and (caller := sys._getframe(1)).f_globals is not globals():
            if not self._is_trusted(args[0], caller):
                raise self._link.unsupported("runs code that may be yours")
        elif event == "function.__new__" and args[0].co_filename != sys._getframe(1).f_code.co_filename:
            made = (code for code, _ in self._sources.values())
            if any(code is args[0] or _holds(code, args[0]) for code in made):
                raise self._link.unsupported("builds a function from your source")

    def _is_trusted(self, code: CodeType, caller: FrameType) -> bool:
        """Whether a code object with no recorded source is an import's, a library's or the test's."""
        link = self._link
        is_import = _name_of(caller) in _IMPORTERS
        return is_import or link.provenance.is_constant(code) or _is_library_code(caller, link)

    def _compile(
        self,
        source: Any,
        filename: Any,
        mode: str,
        flags: int = 0,
        dont_inherit: bool = False,
        *more: Any,
        **named: Any,
    ) -> Any:
        """Replaces `compile`. It rewrites test files for `identity`, and records the source of other code."""
        caller = sys._getframe(1)
        flags |= 0 if dont_inherit else caller.f_code.co_flags & _FUTURE
        file, link = fsdecode(filename), self._link
        is_import = not flags & ast.PyCF_ONLY_AST and _name_of(caller) in _IMPORTERS
        is_own = is_import and link.files.is_own(file)
        if is_own and any(
            trigger in self._files[link.files.relative(file) or ""] for trigger in identity.TRIGGERS
        ):
            tree = (
                source
                if isinstance(source, ast.AST)
                else compile(source, file, mode, ast.PyCF_ONLY_AST, True)
            )
            source = identity.rewritten(tree)
        code = compile(source, filename, mode, flags, True, *more, **named)
        if is_own:
            link.provenance.add_own_code(code)
        elif isinstance(code, CodeType) and not (is_import and link.files.relative(file) is None):
            text = ast.unparse(source) if isinstance(source, ast.AST) else _text(source)
            self._sources[id(code)] = code, _CompileArgs(text, file, mode, flags)
        return code

    def _runner(self, mode: str) -> Callable[..., Any]:
        """Make the replacement for `exec` or `eval`, as `mode` says."""
        real = BUILTINS[mode]

        def run(source: Any, /, globals: Any = None, locals: Any = None, **named: Any) -> Any:  # noqa: A002
            caller = sys._getframe(1)
            names = caller.f_globals if globals is None else globals
            inner = locals if locals is not None else caller.f_locals if globals is None else names
            if type(names) is dict:
                # Or the code would get this module's unguarded built-ins.
                names.setdefault("__builtins__", vars(builtins))
            if is_proxy(source):
                raise self._link.unsupported("runs a code object of yours")
            if not isinstance(source, CodeType):
                text = _text(source)
                flags = caller.f_code.co_flags & _FUTURE
                found = _CompileArgs(text.lstrip(" \t") if mode == "eval" else text, "<string>", mode, flags)
            elif id(source) in self._sources:
                found = self._sources[id(source)][1]
            elif self._is_trusted(source, caller):
                return real(source, names, inner, **named)
            else:
                raise self._link.unsupported("runs code that may be yours")
            if _is_library_code(caller, self._link):
                return real(compile(*found[:3], found.flags, True), names, inner, **named)
            value = self._run(found, names, inner, caller)
            return value if mode == "eval" else None

        run.__name__ = run.__qualname__ = mode
        run.__module__ = "builtins"
        return run

    def _run(self, source: _CompileArgs, names: Any, inner: Any, caller: FrameType) -> Any:
        """Run source here if the test's author wrote it, and otherwise in the learner's cell.

        `names` are its globals, and `inner` its locals.
        """
        link = self._link
        origin = link.provenance.origin_of(source.text)
        tree = compile(source.text, source.file, source.mode, source.flags | ast.PyCF_ONLY_AST, True)
        if origin == "test":
            code = compile(identity.rewritten(tree), source.file, source.mode, source.flags, True)
            link.provenance.add_own_code(code)
            if isinstance(names, Namespace):
                guarded = Namespace(link, names.module, for_test_code=True)
                names, inner = guarded, guarded if inner is names else inner
            return eval(code, names, inner)
        if gives_verdict(tree) and not link.provenance.is_source(source.text):
            raise link.unsupported("runs an assertion that may hold your code's text")
        if isinstance(names, Namespace) and inner is names:
            return link.ask("execute", tuple(source), names.module, None)
        is_private = self._is_private(names) or (
            inner is not names and inner.keys() == caller.f_locals.keys() and inner
        )
        if is_private or type(names) is not dict or type(inner) is not dict:
            return self._run_isolated(source, names, inner)
        return link.ask("execute", tuple(source), names, inner)

    def _is_private(self, names: dict[str, Any]) -> bool:
        """Whether these are a test's or a library's globals, and not a dict made for the learner's code."""
        file = names.get("__file__")
        return type(file) is str and (
            self._link.files.is_own(file) or self._link.files.relative(file) is None
        )

    def _run_isolated(self, source: _CompileArgs, names: dict[str, Any], inner: Any) -> Any:
        """Run source in the learner's cell without exposing the test's variables.

        It gets only the names whose values came from the learner or from a library. The names that it defines
        are copied back, if they replace nothing of the test's.
        """
        link, scope = self._link, ChainMap(inner, names)
        given = {"__name__": names.get("__name__", "__main__")}
        for name in names_used(compile(*source[:3], source.flags, True)):
            if name in scope and not name.startswith("__"):
                value = identity.unwrapped(scope[name])
                if link.codec.is_theirs(value) or link.locate(value) or name in self._taken:
                    given[name] = value
                elif source.mode == "eval":
                    raise link.unsupported("evaluates text that may be your code's with its own variables")
                else:
                    link.ask_second_opinion()
        before = dict(given)
        try:
            return link.ask("execute", tuple(source), given, given)
        finally:
            for name, value in given.items():
                if value is not before.get(name, ...):
                    link.ask_second_opinion()  # These are copies, which do not follow the learner's globals.
                    if name in self._taken or may_enter(link, name, scope):
                        self._taken.add(name)
                        inner[name] = value


def gives_verdict(tree: ast.AST) -> bool:
    """Whether the code asserts or is a condition. The learner's cell must not evaluate such code."""
    top = tree.body if isinstance(tree, ast.Expression) else None
    is_condition = isinstance(top, ast.Compare | ast.BoolOp) or isinstance(getattr(top, "op", None), ast.Not)
    return is_condition or any(isinstance(node, ast.Assert) for node in ast.walk(tree))


def _text(source: Any) -> str:
    if is_proxy(source):
        return str(source)
    return source if isinstance(source, str) else bytes(source).decode("utf-8-sig", "replace")


def _name_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _is_library_code(caller: FrameType, link: TestLink) -> bool:
    """Whether a library is running source that it generated, on import or as `dataclasses` does."""
    if _name_of(caller) in _CODE_WRITERS:
        return True
    frame: FrameType | None = caller
    while frame and _name_of(frame) not in _IMPORTERS and not _name_of(frame).startswith("guest."):
        if (
            link.files.relative(frame.f_code.co_filename) is not None
            and "<frozen" not in frame.f_code.co_filename
        ):
            return False
        if frame.f_code.co_name == "<module>":
            return _name_of(frame) != "__main__"
        frame = frame.f_back
    return False


def _holds(code: CodeType, part: CodeType) -> bool:
    """Whether `part` is nested in `code`, at any depth."""
    return any(one is part or _holds(one, part) for one in code.co_consts if isinstance(one, CodeType))
