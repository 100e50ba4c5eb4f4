"""Runs edited programs (candidates) on test inputs (probes), many thousands of times a second.

It favours speed over isolation, so the real judge confirms any repair that passes here.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import builtins
import io
import math
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import CodeType, FrameType, GeneratorType, ModuleType, SimpleNamespace
from typing import Any

from ..determinism import seed_random
from ..ending import flush_open_files
from ..judge import answer, output_markers
from ..judge.workspace import Workspace
from ..modules import module_name
from ..notebook import STEPPER
from ..program import new_module
from ..sleeps import skip_sleeps

Codes = dict[str, list[CodeType | None]]
Behaviour = dict[str, Any]

OVERRAN: Behaviour = {"overran": True}

_MAX_TEXT = 50_000
_MAX_RETRIES = 10
_TICK = 0.004  # In CPU seconds.
_MANY_SLOW, _QUICK_PER_TICKED = 10, 10
_OPAQUE_WORDS = ("other", "")


class OverrunError(BaseException):
    """The candidate has taken too many steps, or too long over one."""


class TrialRunner:
    """Runs candidates in this process. It is also the importer of the learner's edited modules.

    `steps` counts the lines run so far. While `covered` is a set, it collects the lines and functions that
    run.
    """

    def __init__(self, workspace: Workspace, job: dict[str, Any]) -> None:
        self.steps = 0
        self.covered: set[str] | None = None
        self._workspace = workspace
        self._job = job
        self._files = {f"{workspace.folder}/{name}": name for name in job["sources"]}
        self._modules = {module_name(name): name for name in job["sources"]}
        self._prelude = compile(job["prelude"] or "", "<prelude>", "exec", dont_inherit=True)
        text = b"".join(job["files"][name] for name in job["sources"]) + (job["prelude"] or "").encode()
        self._uses_random, self._uses_files = b"random" in text, b"open" in text or b"Path" in text
        self._codes: Codes = {}
        self._step_limit = self._retries = 0
        self._words: dict[str, Sequence[str]] = {}
        self._compiled: dict[str, CodeType] = {}
        sys.meta_path.insert(0, self)
        self._seconds_left = math.inf
        self._counter = self._count
        self._quick = self._ticked = self._too_slow = 0  # Runs that ended before a tick, after one, or never.

    def start_timer(self) -> None:
        """Start the ticks that stop a slow step. They last for many runs, as setting a timer is slow."""
        _signal.signal(_signal.SIGPROF, self._tick)
        _signal.setitimer(_signal.ITIMER_PROF, _TICK, _TICK)

    def _tick(self, *_: object) -> None:
        self._seconds_left -= _TICK
        if self._seconds_left < 0:
            self._too_slow += 1
            raise OverrunError

    def _time_for_run(self, seconds: float) -> float:
        """Allow two ticks once many candidates have had a slow step, such as a huge power, and few need long.

        Such steps would otherwise use up the time of the whole search.
        """
        is_wasted = self._too_slow >= _MANY_SLOW and self._quick >= _QUICK_PER_TICKED * self._ticked
        return min(seconds, _TICK) if is_wasted and self.covered is None else seconds

    def run(self, codes: Codes, probe: dict[str, Any], seconds: float) -> Behaviour:
        """Run one candidate on one probe. Returns the fields of an `execution.reports.Behaved`."""
        self._prepare(codes, probe)
        behaviour: Behaviour = {"loaded": False}
        seconds = self._time_for_run(seconds)
        try:
            try:
                self._seconds_left = seconds
                sys.settrace(self._on_call)
                self._run_probe(probe, behaviour)
                self._quick += self._seconds_left == seconds
                self._ticked += self._seconds_left != seconds
            finally:
                self._seconds_left = math.inf
                sys.settrace(None)
        except (OverrunError, MemoryError, RecursionError):
            return OVERRAN
        except BaseException as error:
            if isinstance(error, SystemExit) and probe["call"] is None and not probe["script"]:
                behaviour["exit_code"] = (error.code or 0) & 0xFF if isinstance(error.code, int | None) else 1
            else:
                behaviour["raised"] = [kind.__name__[:100] for kind in type(error).__mro__[:20]]
                behaviour["line"] = self._line_of(error)
        if probe["shows_output"] and not self._stdout.closed:
            behaviour["stdout"] = self._stdout.getvalue()[:_MAX_TEXT]
        if probe["draws"]:
            behaviour["drawing"] = self._workspace.guest.drawing.whole()
            if len(behaviour["drawing"]) > _MAX_TEXT:
                return OVERRAN
        if probe["outputs"]:
            flush_open_files()
            behaviour["files"] = {name: _read(name) for name in probe["outputs"] if os.path.isfile(name)}
        return behaviour

    def _prepare(self, codes: Codes, probe: dict[str, Any]) -> None:
        """Undo what the last candidate did to files, modules and streams, as far as is needed."""
        if self._uses_files or probe["inputs"]:
            self._workspace.reset(probe["inputs"], probe["seed"])
        elif self._uses_random:
            seed_random(probe["seed"])
        if self._uses_files or probe["inputs"] or not self._codes:
            builtins.input = self._input
            skip_sleeps()
        self._workspace.guest.drawing.start_over()
        for name in self._modules:
            sys.modules.pop(name, None)
        self._codes, self._step_limit, self._retries = codes, self.steps + probe["steps"], 0
        self._stdout = sys.stdout = io.StringIO()
        sys.stdin, sys.stderr = io.StringIO(), io.StringIO()
        sys.argv = [self._job["entry"], *probe["args"]]

    def _run_probe(self, probe: dict[str, Any], behaviour: Behaviour) -> None:
        """Run the probe's script, its call, or else the whole program, and fill in `behaviour`."""
        if probe["script"]:
            behaviour.update(self._run_script(probe["script"]), loaded=True)
            return
        entry = self._job["entry"]
        if probe["call"] is None:
            behaviour["loaded"], sys.stdin = True, io.StringIO(probe["stdin"])
            self._execute(entry, new_module("__main__", entry))
            return
        names = vars(self._execute(entry, new_module(module_name(entry), entry)))
        behaviour["loaded"] = True
        self._workspace.guest.drawing.start_call()
        self._stdout.write(output_markers.CALL)
        if probe["stdin"]:
            sys.stdin = io.StringIO(probe["stdin"])
        if probe["setup"]:
            exec(self._compile(probe["setup"], "exec"), names)
        behaviour["words"] = self._words_of(eval(self._compile(probe["call"], "eval"), names))

    def _words_of(self, value: Any) -> Sequence[str]:
        """Flatten a value, cached by its `repr`, which unlike `marshal` can be interrupted."""
        try:
            key = repr(value)
        except ValueError:  # A number with thousands of digits.
            return answer.flatten(value)
        if key not in self._words:
            self._words[key[:_MAX_TEXT]] = (
                _OPAQUE_WORDS if len(key) > _MAX_TEXT or "[...]" in key else answer.flatten(value)
            )
        return self._words[key[:_MAX_TEXT]]

    def _run_script(self, script: list[str]) -> Behaviour:
        """Evaluate the expressions that were recorded from a test file's calls of the solution."""
        values: list[Any] = []
        given: list[Any] = []

        def keep(argument: Any) -> Any:
            given.append(argument)
            return argument

        names = {"_": values, "_given": keep, "_module": lambda name: __import__(name, fromlist=["_"])}
        words: list[str] = []
        for step in script:
            try:
                values.append(eval(self._compile(step, "eval"), names))
                words += _flatten_loosely(values[-1])
            except (MemoryError, RecursionError):
                raise
            except Exception as error:
                values.append(error)
                words += ["raises", f"{type(error).__name__}: {error}"[:300]]
        return {
            "words": words[:_MAX_TEXT],
            "effects": [*_flatten_loosely(given), self._stdout.getvalue()][:_MAX_TEXT],
        }

    def _execute(self, file: str, module: ModuleType) -> ModuleType:
        """Run the candidate's code for `file` in `module`, piece by piece."""
        names = vars(module)
        names["__file__"] = f"{self._workspace.folder}/{file}"
        is_entry = file == self._job["entry"]
        if is_entry:
            exec(self._prelude, names)
            if STEPPER in names:  # A trial runs the whole notebook at once.
                names[STEPPER] = SimpleNamespace()
        for code in self._codes[file]:
            try:
                exec(code or "(", names)
            except (Exception, SystemExit) as error:
                is_main = module.__name__ == "__main__"
                is_cell = file in self._job["notebooks"] and not (is_main and isinstance(error, SystemExit))
                if not is_cell and (is_main or not (is_entry and self._job["keep_going"])):
                    raise
        return module

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if self._modules.get(name) not in self._codes:
            return None
        spec = ModuleSpec(name, self)  # type: ignore[arg-type]
        if self._modules[name].endswith("/__init__.py"):
            spec.submodule_search_locations = [f"{self._workspace.folder}/{name.replace('.', '/')}"]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        self._execute(self._modules[module.__name__], module)

    def _compile(self, text: str, mode: str) -> CodeType:
        if mode + text not in self._compiled:
            self._compiled[mode + text] = compile(text, "<probe>", mode, dont_inherit=True)
        return self._compiled[mode + text]

    def _input(self, prompt: object = "", /) -> str:
        """Replaces `input`. A candidate that keeps asking after the input has run out is stopped."""
        line = sys.stdin.readline()
        typed = line.removesuffix("\n")
        sys.stdout.write(f"{output_markers.PROMPT}{prompt}{output_markers.TYPED}{typed}{output_markers.END}")
        if line:
            return typed
        self._retries += 1
        raise OverrunError if self._retries >= _MAX_RETRIES else EOFError("EOF when reading a line")

    def _on_call(self, frame: FrameType, _event: str, _value: object) -> Any:
        file = self._files.get(frame.f_code.co_filename)
        if file and self.covered is not None:
            self.covered.add(f"{file}:{frame.f_code.co_name}")
            return self._cover
        return file and self._counter

    def _count(self, _frame: FrameType, _event: str, _value: object) -> Any:
        self.steps += 1
        if self.steps > self._step_limit:
            raise OverrunError
        return self._counter

    def _cover(self, frame: FrameType, event: str, value: object) -> Any:
        if self.covered is not None:
            self.covered.add(f"{self._files[frame.f_code.co_filename]}:{frame.f_lineno}")
        self._count(frame, event, value)
        return self._cover

    def _line_of(self, error: BaseException) -> int:
        entry, line = error.__traceback__, 0
        while entry:
            line = (entry.tb_lineno or 0) if entry.tb_frame.f_code.co_filename in self._files else line
            entry = entry.tb_next
        return line


def _flatten_loosely(value: Any) -> list[str]:
    """Flatten a value without what may differ between right answers, such as a float's last digits."""
    if isinstance(value, GeneratorType):
        return list(_OPAQUE_WORDS)
    if isinstance(value, dict):
        value = sorted(value.items(), key=lambda pair: repr(pair[0]))
    elif isinstance(value, set | frozenset):
        value = {"set": sorted(map(repr, value))}
    words = answer.flatten(value)
    for at in range(0, len(words), 2):
        if words[at] == "other":
            words[at + 1] = ""
        elif words[at] == "float":
            number = float(words[at + 1])
            words[at : at + 2] = (
                ("int", hex(int(number))) if number.is_integer() else ("float", f"{number:.7g}")
            )
    return words


def _read(name: str) -> str:
    with open(name, errors="replace", newline="") as file:
        return file.read(_MAX_TEXT)
