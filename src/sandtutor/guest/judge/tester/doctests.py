"""Makes a test of each docstring with examples in the starter, for `doctests = true`.

The examples come from the starter, so a learner who edits a docstring changes nothing.
"""

from __future__ import annotations

import ast
import contextlib
import doctest
import importlib
from collections.abc import Iterator
from typing import Any

import pytest

from ...modules import module_name
from ...original_builtins import BUILTINS
from ...syntax_tree.nodes import last_name
from .. import DOCTEST_SUFFIX
from .identity import same
from .link import TestLink
from .namespaces import may_take

__builtins__ = BUILTINS

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class ExampleError(AssertionError):
    """An example's output differs from what its docstring shows. `first_call` numbers its first call."""

    def __init__(self, example: doctest.Example, got: str, first_call: int) -> None:
        super().__init__("An example in the docstring gave something else than it shows.")
        self.first_call = first_call
        self._example, self._got = example, got

    def details(self, *, returned_none: bool) -> dict[str, str]:
        """The fields of the `Ended` report. `returned_none` is about the example's last call."""
        lines = self._example.source.strip().split("\n")
        call = "\n".join(line for line in lines if not line.startswith("#"))
        want, got = self._example.want.rstrip("\n"), self._got.rstrip("\n")
        node = _expression(call)
        has_value = node is not None and last_name(getattr(node, "func", None)) != "print"
        if has_value and not got and returned_none and isinstance(node, ast.Call):
            got = "None"  # Which doctest, like Python's prompt, does not show.
        message = str(self)
        if "\n" not in call + want + got and len(call) <= 100 and max(len(want), len(got)) <= 60:
            should, did = ("give", "gave") if has_value else ("show", "showed")
            message = f"{call} should {should} {want or 'nothing'}, but your code {did} {got or 'nothing'}."
        return {"call": call[:1000], "expected": want[:20_000], "actual": got[:20_000], "message": message}


class _Runner(doctest.DebugRunner):
    """Stops at the first example that fails, and says which calls were that example's."""

    def __init__(self, link: TestLink) -> None:
        super().__init__(verbose=False)
        self._log = link.log
        self.first_call = 1

    def report_start(self, *_: Any, **__: Any) -> None:
        self.first_call = self._log.next_number


class DoctestFile(pytest.File):
    """Collects the docstrings of one starter file, which it parses and does not run."""

    link: TestLink
    is_bridged: bool
    starter: ast.Module

    def collect(self) -> Iterator[pytest.Item]:
        file = self.nodeid.removesuffix(DOCTEST_SUFFIX)
        module = module_name(file)
        self.starter = ast.parse(self.path.read_bytes(), self.path)
        docstrings = dict(_docstrings(self.starter, module))
        for name, text in sorted(docstrings.items()):
            self.link.provenance.add_own_text(text)
            test = doctest.DocTestParser().get_doctest(text, {}, name, None, None)
            if test.examples:
                yield DoctestItem.from_parent(self, name=name, test=test, module_name=module)


class DoctestItem(pytest.Item):
    """Runs one docstring's examples against the learner's module."""

    parent: DoctestFile

    def __init__(self, *, test: doctest.DocTest, module_name: str, **usual: Any) -> None:
        super().__init__(**usual)
        self._test = test
        self._module_name = module_name

    def runtest(self) -> None:
        self._test.globs = self._globals(importlib.import_module(self._module_name))
        runner = _Runner(self.parent.link)
        try:
            runner.run(self._test)
        except doctest.DocTestFailure as failure:
            raise ExampleError(failure.example, failure.got, runner.first_call) from None
        except doctest.UnexpectedException as failure:
            error = failure.exc_info[1]
        else:
            return
        raise error

    def _globals(self, module: Any) -> dict[str, Any]:
        """Copy the module's globals, as doctest does. Over the bridge, only those that the examples use."""
        if not self.parent.is_bridged:
            return dict(vars(module))
        link, names = self.parent.link, {"__name__": self._module_name}
        used = {name for example in self._test.examples for name in _names_in(example.source)}
        imported = _imported_by(self.parent.starter, link)
        for name in used.intersection(dir(module)) - {"__builtins__", "__loader__", "__spec__"}:
            # Use our own import: by replacing `math`, a learner would decide `math.isclose`.
            if name in imported:
                names[name] = imported[name]
            elif may_take(link, name):
                names[name] = getattr(module, name)
                continue
            if not same(getattr(module, name), names.get(name, BUILTINS.get(name))):
                link.ask_second_opinion()
        return names


def _imported_by(starter: ast.Module, link: TestLink) -> dict[str, Any]:
    """Run the starter's imports, and return the names that they bind and the starter does not redefine."""
    names: dict[str, Any] = {}
    for node in starter.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            link.provenance.add_own_code(code := compile(ast.Module([node], []), "<starter>", "exec"))
            with contextlib.suppress(ImportError):
                exec(code, names)
        else:
            targets = getattr(node, "targets", [getattr(node, "target", node)])
            for target in targets:
                names.pop(getattr(target, "name", getattr(target, "id", "")), None)
    return names


def _docstrings(node: Any, name: str) -> Iterator[tuple[str, str]]:
    """Yield the name and text of each docstring that doctest would find."""
    yield name, ast.get_docstring(node, clean=False) or ""
    pending = list(node.body) if isinstance(node, ast.Module | ast.ClassDef) else []
    for child in pending:
        if isinstance(child, _DEFINITIONS):
            is_accessor = any(
                getattr(one, "attr", "") in ("setter", "deleter") for one in child.decorator_list
            )
            if not is_accessor:
                yield from _docstrings(child, f"{name}.{child.name}")
        elif isinstance(child, ast.If | ast.Try | ast.With) and "__main__" not in ast.dump(child):
            pending += [part for part in ast.iter_child_nodes(child) if isinstance(part, ast.stmt)]


def _expression(source: str) -> ast.expr | None:
    try:
        return ast.parse(source, mode="eval").body
    except SyntaxError:
        return None


def _names_in(source: str) -> set[str]:
    try:
        return {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
    except SyntaxError:  # The example may expect that.
        return set()
