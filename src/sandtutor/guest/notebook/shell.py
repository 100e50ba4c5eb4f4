"""An IPython shell adapted to the sandbox, which has no profile folder, other processes or windows."""

from __future__ import annotations

import atexit
import builtins
import contextlib
import functools
import re
import sys
from collections.abc import Iterator
from types import CodeType, ModuleType, SimpleNamespace
from typing import Any

from .compiler import CellOrigin, Compiler, keep_line_count

# The magics whose argument or body is Python that they run.
RUN_CODE = ("capture", "prun", "time", "timeit")
_NEED_A_PROCESS = (
    *("conda", "mamba", "micromamba", "pip", "uv"),
    *("bash", "perl", "pypy", "python", "python2", "python3", "ruby", "script", "sh"),
)
_IGNORED = ("debug", "gui", "load_ext", "matplotlib", "pdb", "reload_ext", "unload_ext")
_REPEATS = re.compile(r"(?<!\S)-[nr] *\d+ *")
_OPTIONS = re.compile(r"\s*(?:-[nrp] *\d+\s*|-[a-z]+\s+)*")


class Shell:
    """Runs cells in any namespace. A magic's own messages go to standard error, which no test compares.

    `has_skipped` says that the notebook asked for a process or a service that the sandbox does not have.
    """

    def __init__(self) -> None:
        from IPython.core.interactiveshell import InteractiveShell
        from IPython.core.magics import execution
        from IPython.core.profiledir import ProfileDir
        from traitlets.config import Config

        self.has_skipped = False
        self._errors: list[BaseException] = []
        self._past_errors = self._is_working = False
        unstored: Any = type("Shell", (InteractiveShell,), {"init_ipython_dir": lambda *_: None})
        self._ipython = ipython = unstored.instance(
            config=Config(
                HistoryManager={"enabled": False}, DisplayFormatter={"active_types": ["text/plain"]}
            ),
            profile_dir=ProfileDir(),
            user_module=ModuleType("_notebook"),
            colors="nocolor",
        )
        del sys.modules["_notebook"]
        atexit.unregister(ipython.atexit_operations)
        vars(execution)["print"] = _print_to_stderr
        keep_line_count(ipython.input_transformer_manager)
        self._compiler = Compiler(ipython.compile)
        self._line_magic, self._cell_magic = ipython.run_line_magic, ipython.run_cell_magic
        self._shows_values = False
        self._control_display(ipython.displayhook)
        ipython.display_pub.clear_output = lambda wait=False: None
        self._display = vars(builtins)["display"]
        ipython.builtin_trap.auto_builtins.clear()  # It would hide `exit`.
        ipython.db, ipython.separate_out = {}, ""
        ipython.set_hook("show_in_pager", lambda _, data, *__, **___: _page(data))
        vars(ipython).update(
            compile=self._compiler,
            run_code=self._run_code,
            run_line_magic=self._run_line_magic,
            run_cell_magic=self._run_cell_magic,
            magic=self._run_old_magic,
            system=self._run_command,
            getoutput=self._read_command,
            enable_matplotlib=lambda gui=None: (gui, gui),
            showtraceback=self._record_error,
            showsyntaxerror=self._record_error,
            showindentationerror=self._record_error,
            _format_exception_for_storage=lambda _: {},
            _tee=lambda channel: contextlib.nullcontext(),
        )

    def _control_display(self, hook: Any) -> None:
        """Print a cell's last value only where values are shown, and its prompt only with a value."""
        prompt, formats = hook.write_output_prompt, hook.compute_format_data

        def format_data(value: object) -> Any:
            found: Any = formats(value) if self._shows_values else ({}, {})
            if found[0]:
                prompt()
            return found

        vars(hook).update(write_output_prompt=lambda: None, compute_format_data=format_data)

    def to_python(self, cell: str, *, bare_magics: bool = False) -> str:
        """Convert a cell to plain Python. With `bare_magics`, a line such as `cd data` counts as a magic."""
        ipython = self._ipython
        python: str = (ipython if bare_magics else ipython.input_transformer_manager).transform_cell(cell)
        return python

    def start_afresh(self) -> None:
        """Forget the history and the `__future__` imports of earlier runs."""
        ipython, history = self._ipython, self._ipython.history_manager
        self.has_skipped, ipython.execution_count = False, 1
        self._compiler.reset_compiler_flags()
        for inputs in (history.input_hist_parsed, history.input_hist_raw):
            inputs[:] = [""]
        history.output_hist.clear()

    @contextlib.contextmanager
    def working_in(self, names: dict[str, Any], *, shows_values: bool) -> Iterator[None]:
        """Run cells with these globals. A cell's last value is printed only if it `shows_values`."""
        ipython, history = self._ipython, self._ipython.history_manager
        before = ipython.user_module, ipython.user_ns
        ipython.user_module, ipython.user_ns = _module_of(names), names
        ipython.ns_table.update(user_global=names, user_local=names)
        names.update(_oh=history.output_hist, _dh=history.dir_hist, _ih=history.input_hist_parsed)
        # As built-ins, these are not listed among the learner's variables.
        vars(builtins).update(
            get_ipython=ipython.get_ipython, display=self._display, In=names["_ih"], Out=names["_oh"]
        )
        self._shows_values = shows_values
        is_nested, self._is_working = self._is_working, True
        try:
            yield
        finally:
            self._is_working = is_nested
            if is_nested:  # Otherwise these stay, for a magic in a function that a test calls later.
                ipython.user_module, ipython.user_ns = before

    def run(self, cell: str, origin: CellOrigin, *, past_errors: bool) -> list[BaseException]:
        """Run one cell, and return what it raised. With `past_errors`, an error does not end it."""
        outer = self._errors, self._past_errors
        self._errors, self._past_errors = [], past_errors
        try:
            with self._compiling_at(origin.of_code(cell)):
                self._ipython.run_cell(cell, store_history=True)
            return self._errors
        finally:
            self._errors, self._past_errors = outer

    @contextlib.contextmanager
    def _compiling_at(self, origin: CellOrigin) -> Iterator[None]:
        outer, self._compiler.origin = self._compiler.origin, origin
        try:
            yield
        finally:
            self._compiler.origin = outer

    async def _run_code(self, code: CodeType, _result: object = None, *, async_: bool = False) -> bool:
        """Run one top-level statement. Returns whether the cell ends here."""
        try:
            self.before_statement(code)
            value = eval(code, self._ipython.user_ns)
            if async_:
                await value
        except BaseException as error:
            self._errors.append(error)
            return not self._past_errors or not isinstance(error, Exception)
        return False

    def before_statement(self, code: CodeType) -> None:
        """A hook for the shell's user, which may raise in place of a top-level statement."""

    def _record_error(self, exc_tuple: Any = None, *_args: object, **_options: object) -> None:
        if error := (exc_tuple if isinstance(exc_tuple, tuple) else sys.exc_info())[1]:
            self._errors.append(error.with_traceback(None))

    def _run_line_magic(self, name: str, line: str, _stack_depth: int = 1) -> Any:
        if not self._can_run(name, self._ipython.find_line_magic(name)):
            return None
        with self._for_magic(name, self._caller()._replace(pinned=True)):
            return self._line_magic(name, _timeit_once(line) if name == "timeit" else line, _stack_depth + 1)

    def _run_cell_magic(self, name: str, line: str, cell: str) -> Any:
        if not self._can_run(name, self._ipython.find_cell_magic(name)):
            return None
        caller = self._caller()
        # An exported notebook has the whole cell in one string.
        is_typed = self._ipython.history_manager.input_hist_raw[-1].lstrip().startswith("%%")
        origin = caller._replace(pinned=caller.pinned or name == "timeit" or not is_typed)
        with self._for_magic(name, origin.below(1).of_code(cell)):
            return self._cell_magic(name, _timeit_once(line) if name == "timeit" else line, cell)

    def _run_old_magic(self, call: str) -> Any:
        """Run `get_ipython().magic(...)`, which nbconvert wrote for IPython before version 6."""
        name, _, line = call.lstrip("%").partition(" ")
        return self._run_line_magic(name, line, 2)

    def _caller(self) -> CellOrigin:
        """The place in the notebook from which the current magic was called."""
        frame = sys._getframe(1)
        while frame.f_back and frame.f_code.co_filename == __file__:
            frame = frame.f_back
        is_inside = frame.f_code.co_filename == self._compiler.origin.path
        return CellOrigin(
            frame.f_code.co_filename, frame.f_lineno, is_inside and self._compiler.origin.pinned
        )

    def _can_run(self, name: str, magic: object) -> bool:
        """Whether a magic exists and works here. Tells the learner if one that matters is skipped."""
        if name in _NEED_A_PROCESS:
            self._run_command(f"%{name}")
        elif not magic and name not in ("aimport", "autoreload"):
            self.has_skipped = True
            _print_to_stderr(f"Skipped %{name}: the sandbox's IPython has no such magic.")
        return bool(magic) and name not in (*_NEED_A_PROCESS, *_IGNORED)

    @contextlib.contextmanager
    def _for_magic(self, name: str, origin: CellOrigin) -> Iterator[None]:
        """Compile a magic's code at `origin`, and send its own messages to standard error."""
        with self._compiling_at(origin):
            if name in (*RUN_CODE, "run"):
                yield
            else:
                with contextlib.redirect_stdout(sys.stderr):
                    yield

    def _run_command(self, command: str) -> None:
        self.has_skipped = True
        _print_to_stderr(f"Skipped `{command.strip()[:80]}`: the sandbox starts no other programs.")

    def _read_command(self, command: str, split: bool = True, depth: int = 0) -> Any:
        from IPython.utils.text import LSString, SList

        self._run_command(command)
        return SList() if split else LSString()


@functools.cache
def shell() -> Shell:
    """The one shell that IPython allows in a process. A fork server makes it before any limit applies."""
    return Shell()


def _module_of(names: dict[str, Any]) -> Any:
    """A stand-in for a module, whose `__dict__` is `names`."""
    module = type("Module", (SimpleNamespace,), {"__dict__": property(lambda _: names)})()
    module.__name__ = names.get("__name__")
    return module


def _timeit_once(line: str) -> str:
    """Options that make %timeit run its code once. Its usual seven rounds would use up the time limit."""
    options = _OPTIONS.match(line)
    end = options.end() if options else 0
    return f"-n1 -r1 {_REPEATS.sub('', line[:end])}{line[end:]}"


def _print_to_stderr(*values: object, **options: Any) -> None:
    print(*values, **{**options, "file": sys.stderr})


def _page(data: Any) -> None:
    _print_to_stderr(data.get("text/plain", "") if isinstance(data, dict) else data)
