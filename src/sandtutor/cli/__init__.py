"""The command line. It reads the options, calls the rest of sandtutor, and prints the outcome.

Each command in group.py is the function of that name in the file of that name: `run` is in run.py.
A keyword gets an underscore: `class` is `class_`. The other files support them:

    settings.py, model_settings.py   shared options, and the config file
    deferred_imports.py              puts off slow imports of our dependencies
    display.py                       wrapping and colours
    review.py                        what `run` and `check` share: options, hints and `--json`
    check_assignment.py              `check` for an assignment of several parts
    trace_table.py, model_chat.py    the output of `--trace`, and of `--model`
    terminal.py, files.py            the input, output and files of the program that `run` runs
    saved_draft.py                   finds the page's draft, for `exercise start`
    listening.py                     the address, port and certificate of `serve --class`
    restart.py                       the command that starts `serve` again
    clusters.py                      connects to a broker
    windows.py                       console and pipe support on Windows

Exit codes: 0 passed, 1 any other status, 2 bad usage or input, 3 no working sandbox, 130 Ctrl-C.
"""

import atexit
import gc
import io
import os
import sys

# The commands that a person waits for each time, and the guest code that their cells need.
_QUICK_COMMANDS = {"run": (), "check": ("judge",), "grade": ("judge",)}


def main() -> None:
    """The entry point of the `sandtutor` command. It starts the sandbox first, and imports the rest after."""
    gc.disable()  # Until the command is imported: imports leave no garbage to find.
    words = sys.argv[1:]
    exit_codes: list[int] = []
    if words[:1] == ["grade"]:
        _use_batch_scheduling()  # Before the sandbox starts, which inherits it.
    if words and words[0] in _QUICK_COMMANDS and not {"-h", "--help", "--broker"} & {*words}:
        from sandtutor import sandbox
        from sandtutor.cli.deferred_imports import deferring

        atexit.register(_exit_at_once, exit_codes)  # It is the first, so it runs last.
        with deferring():
            sandbox.start_early(_likely_backend(words), _QUICK_COMMANDS[words[0]])
    from sandtutor.cli.group import commands

    if sys.platform == "win32":
        from sandtutor.cli import windows

        windows.set_up()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        # click would expand * and %NAME% even in quotes, and so in a question or a program's arguments.
        commands(prog_name="sandtutor", windows_expand_args=False)
    except SystemExit as end:
        if isinstance(end.code, int):
            exit_codes.append(end.code)
        raise


def _likely_backend(words: list[str]) -> str:
    """Guess the back end without click or the config file, which are slow to load."""
    words = " ".join(words).replace("--backend=", "--backend ").split()
    if "--backend" in words[:-1]:
        return words[words.index("--backend") + 1]
    return os.environ.get("SANDTUTOR_BACKEND") or "auto"


def _use_batch_scheduling() -> None:
    """On Linux, stop a waking thread or cell from preempting the running one, so CPU caches stay warm."""
    try:
        if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    except OSError:
        return


def _exit_at_once(exit_codes: list[int]) -> None:
    """End the process without Python's freeing of every module, which takes as long as a bare start."""
    try:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
    except (OSError, ValueError):
        return  # Python tries again, and reports it.
    if exit_codes:
        os._exit(exit_codes[0])
