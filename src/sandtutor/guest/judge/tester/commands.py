"""Parses the command line with which a test starts the learner's program."""

from __future__ import annotations

import os
import re
import shlex
import sys
from typing import Any, NamedTuple

from ...original_builtins import BUILTINS

__builtins__ = BUILTINS

_PYTHON = re.compile(r"py|python[\d.]*(\.exe)?")
_FLAGS = re.compile(r"-[bBdEIqsSu]+|-3[\d.]*")  # None of them changes what an ordinary program does.
_WITH_VALUE = ("-W", "-X")
_SHELL_OPERATORS = re.compile(r"[();<>|&]+")


class PythonCommand(NamedTuple):
    """A command that starts Python.

    `kind` is "script", "module" or "code", and `target` is the path, the module's name or the source. A shell
    command may also give the input as `typed` text or as a file, and send the output to a file.
    """

    kind: str
    target: str
    args: tuple[str, ...]
    typed: str | None = None
    input_file: str | None = None
    output_file: str | None = None
    merges_errors: bool = False


def read(command: Any, *, shell: bool) -> PythonCommand | None:
    """Parse a command. Returns None unless it starts Python, and uses a shell for nothing but redirection."""
    given = [command] if isinstance(command, str | bytes | os.PathLike) else command
    words = [os.fsdecode(word) for word in given]
    try:
        return _of_shell(words[0]) if shell else _of_words(words)
    except (IndexError, ValueError):
        return None


def _of_shell(line: str) -> PythonCommand | None:
    """Parse a shell line, which may use `<`, `>`, `2>&1`, and `echo`, `printf` or `cat` before a pipe."""
    if re.search(r"[$`*]", re.sub(r"'[^']*'|\"[^\"$`]*\"", "", line)):
        return None
    line, merges = re.subn(r"\s2>&1\s*$", "", line)
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words, streams = list(lexer), dict[str, Any](merges_errors=bool(merges))
    if "|" in words:
        (source, *given), words = words[: words.index("|")], words[words.index("|") + 1 :]
        if source == "cat" and len(given) == 1:
            streams["input_file"] = given[0]
        elif source in ("echo", "printf"):
            text = " ".join(word for word in given if word != "-e").replace("\\n", "\n")
            streams["typed"] = text + "\n" * (source == "echo")
        else:
            return None
    for operator, stream in (("<", "input_file"), (">", "output_file")):
        if operator in words:
            at = words.index(operator)
            streams[stream], words[at : at + 2] = words[at + 1], []
    found = None if any(map(_SHELL_OPERATORS.fullmatch, words)) else _of_words(words)
    return found and found._replace(**streams)


def _of_words(words: list[str]) -> PythonCommand | None:
    program, *rest = words[1:] if words[0] in ("env", "/usr/bin/env") else words
    if program.endswith(".py"):
        return PythonCommand("script", program, tuple(rest))
    if program != sys.executable and not _PYTHON.fullmatch(os.path.basename(program)):
        return None
    while _FLAGS.fullmatch(rest[0]) or rest[0].startswith(_WITH_VALUE):
        del rest[: 2 if rest[0] in _WITH_VALUE else 1]
    if rest[0] in ("-m", "-c"):
        return PythonCommand("module" if rest[0] == "-m" else "code", rest[1], tuple(rest[2:]))
    return None if rest[0].startswith("-") else PythonCommand("script", rest[0], tuple(rest[1:]))
