"""Imports and runs the learner's files as the exercise says, and resets them between tests."""

from __future__ import annotations

import ast
import atexit
import builtins
import os
import random
import sys
import time
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from .. import console, loading, sleeps, stdlib_patches
from ..determinism import seed_random
from ..ending import flush_open_files, renew_reserve
from ..modules import module_name
from ..program import GuestProgram, new_module
from .missing_modules import MissingModules

_RESTORED = (builtins, random, time)
_MAX_LEFT_OPEN = 32


class Workspace:
    """The learner's files and modules in one cell.

    It applies the exercise's `prelude` and `keep_going` whenever the entry point runs. It is also an import
    finder for the entry point, once `serve_imports` is called.
    """

    def __init__(self, guest: GuestProgram, job: dict[str, Any]) -> None:
        self.guest = guest
        self.folder = guest.places.folder
        self.entry = module_name(job["entry"])
        self.crashed = False
        self._job = job
        self._code = guest.load(job)
        self._prelude: CodeType | None = None
        sys.meta_path.append(MissingModules(guest))
        if any(b"asyncio" in job["files"][name] for name in job["sources"]):
            sleeps.skip_event_loop_waits()
        self._usual: list[tuple[dict[str, Any], dict[str, Any]]] = []

    def reset(self, inputs: dict[str, bytes], seed: int) -> None:
        """Restore the built-ins, the modules and the work folder, add `inputs`, and seed `random`.

        The first call records the built-ins and modules, so it must come before any code that changes them.
        """
        self._usual = self._usual or [(vars(module), dict(vars(module))) for module in _RESTORED]
        for names, usual in self._usual:
            names.update(usual)
            for name in names.keys() - usual.keys() if len(names) > len(usual) else ():
                del names[name]
        self.forget_modules()
        renew_reserve()
        os.chdir(self.folder)
        wanted = self._job["files"] | inputs
        self._remove_all_but(wanted, "")
        loading.write_files(self.folder, wanted, self._job["empty_folders"])
        sys.path_importer_cache.pop(self.folder, None)
        seed_random(seed)

    def _remove_all_but(self, wanted: dict[str, bytes], prefix: str) -> None:
        """Delete every file that differs from `wanted`, and remove those that match from `wanted`."""
        for entry in list(os.scandir(f"{self.folder}/{prefix}")):
            name = prefix + entry.name
            if entry.is_dir():
                self._remove_all_but(wanted, name + "/")
                if not os.listdir(entry.path):
                    os.rmdir(entry.path)
                continue
            if name in wanted and _holds(entry.path, wanted[name]):
                del wanted[name]
            else:
                os.unlink(entry.path)

    def forget_modules(self) -> dict[str, ModuleType]:
        """Remove the learner's modules from `sys.modules`, and return them."""
        own = self.guest.ending.own_modules
        names = {*own, *(name.partition(".")[0] for name in own if self._is_own(name.partition(".")[0]))}
        return {name: sys.modules.pop(name) for name in names if name in sys.modules}

    def _is_own(self, package: str) -> bool:
        return any(map(self.guest.places.relative, getattr(sys.modules.get(package), "__path__", ())))

    def import_module(self, name: str) -> ModuleType:
        """Import one of the learner's modules, running the entry point as the exercise says."""
        stdlib_patches.bound_recursion(self._job["max_depth"])
        package, _, last = name.rpartition(".")
        parent = package and self.import_module(package)
        if name != self.entry or name in sys.modules:
            return __import__(name, fromlist=["_"])
        try:
            module = self._execute(name, past_errors=self._job["keep_going"])
        except BaseException:
            sys.modules.pop(name, None)
            raise
        if parent:
            setattr(parent, last, module)
        return module

    def serve_imports(self) -> None:
        """Make every later import or reload of the entry point run it as the exercise says."""
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        is_like = name.rpartition(".")[2] == self.entry.rpartition(".")[2]
        spec = PathFinder.find_spec(name, path) if is_like else None
        if not spec or not spec.origin or os.path.abspath(spec.origin) != self._code.co_filename:
            return None
        spec.loader = _EntryLoader(name, self._code.co_filename, self)
        return spec

    def run_source(
        self, text: str, file: str, mode: str, flags: int, names: dict[str, Any], inner: Any
    ) -> Any:
        """Run Python text with `names` as its globals and `inner` as its locals.

        If the text is one of the learner's files, it runs under that file's name.
        """
        files = self._job["files"]
        own = [
            name
            for name in self._job["sources"]
            if mode == "exec" and files[name] == text.encode(errors="replace")
        ]
        if self._job["entry"] in own and inner is names:
            is_import = names.get("__name__") != "__main__"
            self.execute(names, past_errors=self._job["keep_going"] and is_import)
            return None
        stdlib_patches.bound_recursion(self._job["max_depth"])
        return eval(
            compile(text, f"{self.folder}/{own[0]}" if own else file, mode, flags, True), names, inner
        )

    def run_as_main(self, args: list[str], start: Callable[[], object] | None = None) -> int:
        """Run the entry point, or else `start`, as a program. Returns its exit code."""
        sys.argv = [self._job["entry"], *args]
        try:
            start() if start else self._execute("__main__", past_errors=False)
        except BaseException as error:
            escaped = [error]
        else:
            escaped = []
        self.crashed = bool(escaped) and not isinstance(escaped[0], SystemExit)
        code = self.guest.ending.exit_code(escaped.pop()) if escaped else 0
        _wait_for_threads()
        atexit._run_exitfuncs()
        flush_open_files()
        console.flush()
        return code

    def _execute(self, name: str, *, past_errors: bool) -> ModuleType:
        module = new_module(name, self._code.co_filename)
        if name != "__main__" and self._job["entry"].endswith("/__init__.py"):
            vars(module).update(__package__=name, __path__=[os.path.dirname(self._code.co_filename)])
        self.execute(vars(module), past_errors=past_errors)
        return module

    def execute(self, names: dict[str, Any], *, past_errors: bool) -> None:
        """Run the prelude and the entry point, with `names` as their globals.

        With `past_errors`, a top-level statement that fails is reported and skipped.
        """
        stdlib_patches.bound_recursion(self._job["max_depth"])
        if self._job["prelude"]:
            self._prelude = self._prelude or compile(self._job["prelude"], "<prelude>", "exec", 0, True)
            exec(self._prelude, names)
        if self.guest.notebooks and self._job["entry"] in self._job["notebooks"]:
            self.guest.notebooks.run(names, past_errors=past_errors)
            return
        if not past_errors:
            exec(self._code, names)
            return
        for statement in self._statements():
            try:
                exec(statement, names)
            except (Exception, SystemExit) as error:
                frames = self.guest.places.of(error.__traceback__)
                self.guest.channel.send("PassedOver", type=type(error).__name__[:100], frames=frames[-1:])

    def _statements(self) -> list[CodeType]:
        """Compile each top-level statement of the entry point by itself."""
        file = self._code.co_filename
        body = ast.parse(self._job["files"][self._job["entry"]], file).body
        flags = self._code.co_flags & __import__("__future__").annotations.compiler_flag
        # A string that stands alone does nothing, but by itself it would become the docstring.
        parts = body[:1] + [part for part in body[1:] if not _is_constant(part)]
        return [compile(ast.Module([part], []), file, "exec", flags, True) for part in parts]


class _EntryLoader(SourceFileLoader):
    """Loads the entry point through the Workspace, so that the prelude runs first."""

    def __init__(self, name: str, path: str, workspace: Workspace) -> None:
        super().__init__(name, path)
        self._workspace = workspace

    def exec_module(self, module: ModuleType) -> None:
        names = vars(module)
        self._workspace.run_source(self.get_data(self.path).decode(), self.path, "exec", 0, names, names)


def _holds(path: str, content: bytes) -> bool:
    """Whether the file has exactly this content."""
    handle = os.open(path, os.O_RDONLY)
    try:
        return os.read(handle, len(content) + 1) == content
    finally:
        os.close(handle)


def _is_constant(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def lowest_free_descriptor() -> int | None:
    """Return the number that the next opened file would get, or None if none can be opened."""
    try:
        handle = os.open(os.devnull, os.O_RDONLY)
    except OSError:
        return None
    os.close(handle)
    return handle


def has_spare_descriptors() -> bool:
    """Whether few enough files are open that those left by one test cannot fail the next."""
    lowest_free = lowest_free_descriptor()
    return lowest_free is not None and lowest_free < _MAX_LEFT_OPEN


def _wait_for_threads() -> None:
    """Let thread pools finish their tasks and end, and wait for other threads, as Python does at exit."""
    if pools := sys.modules.get("concurrent.futures.thread"):
        pools._python_exit()
        vars(pools)["_shutdown"] = False  # A test may run the program again in this process.
    if threading := sys.modules.get("threading"):
        me = threading.current_thread()
        while left := [
            one for one in threading.enumerate() if one.is_alive() and not one.daemon and one != me
        ]:
            left[0].join()
