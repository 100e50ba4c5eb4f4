"""Runs `[[case]]` tests in the learner's cell. It is told each case's input, and never what is expected."""

from __future__ import annotations

import _thread
import builtins
import gc
import os
import sys
from typing import Any

from .. import console
from ..ending import flush_open_files, renew_reserve
from ..program import GuestProgram, new_module
from ..sleeps import skip_sleeps
from . import IN_SETUP, answer, output_markers
from .library_state import LibraryState
from .workspace import Workspace


def serve(guest: GuestProgram, job: dict[str, Any]) -> None:
    """Run each case or batch that the host sends, and report whether the cell can be used for another."""
    workspace = Workspace(guest, job)
    streams = os.dup(1), os.dup(2)
    sources = [data.decode(errors="replace") for name, data in job["files"].items() if name.endswith(".py")]
    libraries = LibraryState([*sources, job["prelude"] or ""])
    if job["trace"] or job["notebooks"]:  # The tracer and IPython use the streams and the clocks too.
        libraries.watch_process()
    gc.freeze()  # So that collecting what a case leaves behind is quick.
    while True:
        command = guest.channel.receive()
        code, is_reusable, in_batch = 0, True, "batch" in command
        for case in command.get("batch", [command]):
            libraries.add_source(f"{case['setup']}\n{case['call']}")
            if case["inputs"] or case["stdin"]:
                libraries.watch_process()
            if libraries.is_self_contained:
                workspace.forget_modules()
                renew_reserve()
            elif in_batch:  # The host discards a batch with answers missing.
                break
            else:
                _reset(workspace, case, streams)
            code = _run_case(workspace, case, in_batch=in_batch)
            # A thread cannot be stopped, and would run on into the next case.
            is_reusable = not _thread._count() and not guest.ending.is_spent
            is_reusable = is_reusable and libraries.is_unchanged(guest.ending.own_modules)
            if code or not is_reusable:
                break
        guest.channel.send(
            "Finished", code=code, reusable=is_reusable, self_contained=libraries.is_self_contained
        )


def _run_case(workspace: Workspace, case: dict[str, Any], *, in_batch: bool) -> int:
    """Run the whole program, or the case's call, and return the exit code to report."""
    gc.collect()  # Or the last case's globals would count against the memory limit.
    if case["call"] is None:
        workspace.guest.start_tracing("all")
        code = workspace.run_as_main(case["args"])
        new_module("__main__", "")  # A later call must not find this run's globals.
    else:
        code = _call(workspace, case, in_batch=in_batch)
    workspace.guest.finish_tracing()
    console.flush()
    return code


def _reset(workspace: Workspace, case: dict[str, Any], streams: tuple[int, int]) -> None:
    """Give a case its own files, streams, built-ins and clocks. `streams` are copies of stdout and stderr."""
    for number, stream in enumerate(streams, 1):
        os.dup2(stream, number)
    workspace.reset(case["inputs"], case["seed"])
    skip_sleeps()
    _mark_prompts(workspace.guest)
    console.set_stdin(case["stdin"] if case["call"] is None else b"")


def _call(workspace: Workspace, case: dict[str, Any], *, in_batch: bool) -> int:
    """Import the learner's module, evaluate the case's call, and report its value or exception.

    Returns the exit code to report.
    """
    guest = workspace.guest
    sys.argv = [workspace.entry + ".py", *case["args"]]
    streams = console.streams()
    guest.start_tracing("all")
    try:
        names = vars(workspace.import_module(workspace.entry))
    except BaseException as error:
        guest.ending.report(error)
        return 1
    guest.drawing.start_call()
    if not in_batch:  # A batch counts only if every case answers, and none prints.
        guest.channel.send("Imported")
        console.flush()
        os.write(1, output_markers.CALL.encode())
    if case["stdin"] or not console.streams_are_intact(streams):
        console.set_stdin(case["stdin"])
    guest.start_tracing("calls")
    words = [IN_SETUP]
    try:
        if case["setup"]:
            exec(compile(case["setup"], "<setup>", "exec"), names)
        words = []
        value = eval(compile(case["call"], "<call>", "eval"), names) if case["call"] else None
        words = answer.flatten(value)
    except BaseException as error:
        kinds = [kind.__name__[:100] for kind in type(error).__mro__[:20]]
        guest.channel.send("Answered", words=words, raised=kinds)
        if case["may_raise"]:
            guest.ending.describe(error)
            return 0
        guest.ending.report(error)
        return 1 if isinstance(error, MemoryError) else 0
    guest.channel.send("Answered", words=words)
    if case["has_outputs"]:
        flush_open_files()
    return 0


def _mark_prompts(guest: GuestProgram) -> None:
    """Replace `input` with a version that writes markers around the prompt and the typed line."""
    real_input = console.REAL_INPUT

    def ask(prompt: object = "", /) -> str:
        screen = sys.stdout
        if screen is not sys.__stdout__ or screen is None:
            return real_input(prompt)
        typed = ""
        screen.write(f"{output_markers.PROMPT}{prompt}{output_markers.TYPED}")
        try:
            typed = real_input()
        finally:
            screen.write(typed + output_markers.END)
        return typed

    builtins.input = ask
    console.end_retry_loops(guest.ending.give_up)
