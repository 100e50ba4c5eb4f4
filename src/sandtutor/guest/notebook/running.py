"""Runs the notebooks of a job, a cell at a time. A cell that fails does not stop the ones after it."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any

from .. import loading
from ..program import EXTENSIONS, GuestProgram
from ..screening import Screening
from . import STEPPER
from .compiler import CellOrigin, parse
from .services import GoogleFinder, ServiceFinder
from .shell import shell
from .source import PlainSource, SourceCell
from .stepping import Stepper

_MAX_REPORTED = 10
# What a cell raises when it lacks a package or file that a skipped shell command would have fetched.
_MISSING_DOWNLOAD_ERRORS = (ImportError, OSError)
_LEARNER_ERRORS = (AssertionError, NotImplementedError, SyntaxError)  # A stubbed service cannot cause these.


class Notebooks:
    """Screens, runs and imports the notebooks of one job.

    `scripts` holds each notebook as the host has it. The file in the work folder is its plain Python.
    """

    def __init__(self, guest: GuestProgram, job: dict[str, Any]) -> None:
        self.scripts = {file: job["files"][file].decode() for file in job["notebooks"]}
        self.plain: dict[str, PlainSource] = {}
        self._guest, self._job, self._shell = guest, job, shell()
        self._cells = {
            file: [SourceCell(*cell) for cell in job["notebooks"][file]["cells"]] for file in self.scripts
        }
        self._submitted = set(job["files"])
        self._is_check = job["role"] != "program"
        self._failures = 0
        self._first_error: dict[str, object] = {}
        self._has_used_a_service = False
        if job["stopped_lines"]:
            self._shell.before_statement = self._refuse_if_stopped  # type: ignore[method-assign]

    def screen(self, screening: Screening) -> None:
        """Read each notebook and run the static checks on it. None of its code runs here."""
        for file, script in self.scripts.items():
            plain = self.plain[file] = PlainSource(self._shell, self._path(file), script, self._cells[file])
            self._job["files"][file] = plain.text.encode()
            loading.write_file(self._path(file), self._job["files"][file])
            for tree in (plain.tree, *plain.written):
                screening.add(file, tree)
        if "otter.py" not in self._job["files"]:
            sys.meta_path.insert(0, ServiceFinder(self._note_service))
        sys.meta_path.insert(0, self)
        sys.meta_path.insert(len(sys.meta_path) - (sys.platform == "wasi"), GoogleFinder())

    def _path(self, file: str) -> str:
        return f"{self._guest.places.folder}/{file}"

    def _note_service(self) -> None:
        self._has_used_a_service = True

    def run(self, names: dict[str, Any], *, past_errors: bool = False) -> int:
        """Run the entry point in `names`. Returns how many times a cell failed.

        With `past_errors`, a statement that fails does not even end its cell. If the exercise's prelude has
        set the name STEPPER, nothing runs yet: that name gets an object with which the tests run the cells.
        """
        file = self._job["entry"]

        def run_cells(*cells: SourceCell) -> None:
            self._run_cells(file, cells, names, past_errors=past_errors)

        self._start_afresh()
        if STEPPER in names:
            names[STEPPER] = Stepper(self._cells[file], names, run_cells, self._path(file), self._job)
        else:
            run_cells(*self._cells[file])
        if self._first_error:  # Only now, or a later limit would be placed on that error's line.
            self._guest.channel.send("Raised", **self._first_error)
        return self._failures

    def _start_afresh(self) -> None:
        """Forget what an earlier run of the notebook did, so that each case starts alike."""
        self._shell.start_afresh()
        self._failures, self._has_used_a_service = 0, False
        # A module that a cell writes must be imported again, like the learner's other modules.
        for name, module in list(sys.modules.items()):
            file = type(module) is ModuleType and self._guest.places.relative(vars(module).get("__file__"))
            if file and file not in self._submitted:
                del sys.modules[name]

    def _run_cells(
        self, file: str, cells: Iterable[SourceCell], names: dict[str, Any], *, past_errors: bool
    ) -> None:
        past_errors |= not self._job["notebooks"][file]["has_marks"]
        is_program = names.get("__name__") == "__main__" and STEPPER not in names
        with self._shell.working_in(names, shows_values=not self._is_check):
            for cell in cells:
                origin = (
                    CellOrigin(self._path(file), cell.line) if cell.line else CellOrigin("<given cell>", 1)
                )
                for error in self._shell.run(cell.text, origin, past_errors=past_errors):
                    if not isinstance(error, Exception if is_program else Exception | SystemExit):
                        raise error
                    self._report(error)
                sys.path_importer_cache.pop(self._guest.places.folder, None)  # It may have written a module.
                if not self._is_check and "matplotlib.pyplot" in sys.modules:
                    sys.modules["matplotlib.pyplot"].show(block=True)  # As the inline back end does.

    def _report(self, error: BaseException) -> None:
        """Handle a cell's error: print it in a run, or tell the host in a check."""
        if isinstance(error, MemoryError) and not self._is_check:
            raise error  # A limit ends a run.
        ending = self._guest.ending
        self._failures += 1
        if not self._is_check:
            self._first_error = self._first_error or ending.description(error)
            ending.print_traceback(error)
        elif self._failures <= _MAX_REPORTED:
            lacks_a_command = self._shell.has_skipped and isinstance(error, _MISSING_DOWNLOAD_ERRORS)
            is_excused = lacks_a_command or (
                self._has_used_a_service and not isinstance(error, _LEARNER_ERRORS)
            )
            self._guest.channel.send("CellFailed", **ending.description(error), is_excused=is_excused)

    def _refuse_if_stopped(self, code: CodeType) -> None:
        """Raise in place of a top-level statement that reached a limit in an earlier run of this check."""
        lines = {line for _, _, line in code.co_lines() if line}
        for line in lines.intersection(self._job["stopped_lines"]):
            if code.co_filename == self._path(self._job["entry"]):
                refusal = "\n" * (line - 1) + "raise TimeoutError('it ran into a limit, and was stopped')"
                exec(compile(refusal, code.co_filename, "exec"), {})

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Find a notebook that is imported as a module, or a module that a cell has written."""
        file = name.replace(".", "/") + ".py"
        if file == self._job["entry"] or not (file in self.scripts or self._written(file)):
            return None
        return ModuleSpec(name, self, origin=file)  # type: ignore[arg-type]

    def _written(self, file: str) -> tuple[str, CellOrigin] | None:
        """The file's text and its place in a notebook, if it is as a cell wrote it."""
        if file in self._submitted or not os.path.isfile(self._path(file)):
            return None
        with open(self._path(file), encoding="utf-8", errors="replace") as opened:
            text = opened.read().rstrip()
        return next(((text, one.origins[text]) for one in self.plain.values() if text in one.origins), None)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        file = module.__name__.replace(".", "/") + ".py"
        module.__file__ = self._path(file)
        if written := self._written(file):  # An error in it then has the line that the learner can see.
            exec(compile(parse(*written), written[1].path, "exec", dont_inherit=True), vars(module))
        else:
            self._run_cells(file, self._cells[file], vars(module), past_errors=False)


EXTENSIONS["notebooks"] = Notebooks
