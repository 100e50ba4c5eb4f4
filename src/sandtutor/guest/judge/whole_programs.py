"""Runs the learner's program from start to end for a test, as if in a new process.

The `program` fixture and a test's `subprocess` calls end up here, since no cell can start a real process.
"""

from __future__ import annotations

import contextlib
import decimal
import os
import sys
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .. import console, sleeps
from ..determinism import seed_random
from ..program import new_module
from .process_state import ProcessState
from .workspace import Workspace

# Modules that a program configures once. They are imported anew, or a second run would find them configured.
_STATEFUL = ("fileinput", "logging")


def run(
    workspace: Workspace,
    process_state: ProcessState,
    *,
    args: tuple[str, ...],
    seed: int | None = None,
    kind: str | None = None,
    target: str = "",
    stdin: bytes | None = None,
    merges: bool = False,
    folder: str = "",
    environ: Any = None,
) -> tuple[int, bool, float]:
    """Run the program, then undo its changes to the process.

    Returns its exit code, whether an exception ended it, and how long it would have taken with real sleeps.
    Without `kind`, it runs the entry point. With `kind` ("script", "module" or "code"), it runs `target` in
    place of a subprocess, and the test's patches do not apply.
    """
    with contextlib.ExitStack() as undo:
        if kind:
            undo.enter_context(process_state.as_another_process(folder, environ))
        undo.callback(sys.modules.update, _forget_stateful_modules())
        undo.callback(_forget_stateful_modules)
        undo.enter_context(decimal.localcontext(decimal.DefaultContext))
        undo.callback(sys.modules.update, workspace.forget_modules())
        undo.callback(workspace.forget_modules)
        undo.callback(vars(time).update, dict(vars(time)))
        undo.callback(vars(sys).update, argv=sys.argv, path=sys.path)
        undo.callback(vars(os).update, _exit=os._exit)
        if seed is not None:
            seed_random(seed)
        if stdin is not None:
            console.set_stdin(stdin)
        if merges:
            sys.stderr = sys.stdout
        vars(os)["_exit"] = sys.exit
        began = sleeps.now()
        code = workspace.run_as_main(list(args), _starter(workspace, kind, target) if kind else None)
        return code, workspace.crashed, sleeps.now() - began


def _forget_stateful_modules() -> dict[str, ModuleType]:
    names = [name for name in sys.modules if name.partition(".")[0] in _STATEFUL]
    return {name: sys.modules.pop(name) for name in names}


def _starter(workspace: Workspace, kind: str, target: str) -> Callable[[], object]:
    """Return a function that does what `python target`, `python -m target` or `python -c target` would."""

    def start() -> None:
        sys.argv[0] = target if kind == "script" else f"-{kind[0]}"
        sys.path = [os.path.dirname(os.path.abspath(target)) if kind == "script" else os.getcwd(), *sys.path]
        if kind == "module":
            __import__("runpy").run_module(target, run_name="__main__", alter_sys=True)
            return
        file, text = "<string>", target
        if kind == "script":
            file = os.path.abspath(target)
            with open(file, encoding="utf-8") as source:
                text = source.read()
        names = vars(new_module("__main__", file))
        workspace.run_source(text, file, "exec", 0, names, names)

    return start
