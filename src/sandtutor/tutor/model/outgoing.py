"""Cleans all text that is sent to a model, and estimates how many tokens it takes."""

import re

from sandtutor import text

# The first folder's name must be plain, or a division would pass for a path.
_ROOT = (
    r"(?:(?<![\w.)\]}/\\<])(?:/|~\w*/|\\{2,4}(?=\w\w))|(?<=\\[nt])/)[\w.@-]+[/\\]+|(?<!\w)~/"
    r"|file:/+|\b[A-Za-z]:(?:/|\\\\|\\(?![ntr]))"
)
_APOSTROPHE = r"(?<=\w)\\?'(?=\w)"  # As in O'Brien. The backslash that `repr` puts before it ends no folder.
_FOLDER = rf"""(?:[^/\\'"`\n<>:,;=*{{}}]|{_APOSTROPHE}){{1,100}}(?!{_APOSTROPHE})[/\\]+"""
_PATH = re.compile(rf"(?:{_ROOT})(?:{_FOLDER})*(?P<last>[\w.…-]*)")
_FILE_NAME = re.compile(r"[\w-]+\.(?:py|txt|csv|tsv|json|md|dat|log|png|jpg|xlsx|db)")
# Servers read these as the end of one speaker's turn and the start of another's.
_TURN_MARKER = re.compile(r"<(?=[|\uff5c]|/?(?:s|think|tool_call|(?:start|end)_of_turn)>)|\[(?=/?INST\])")
_TOKEN = re.compile(r"[A-Za-z]{1,3}| {2,4}|[^ ]")


def clean(words: str) -> str:
    """Remove the folders from absolute paths, and break up the markers that end a speaker's turn.

    Folders name people and projects, and any program can print where Python is installed.
    """
    masked = _PATH.sub(lambda path: "/…/" + path["last"] * bool(_FILE_NAME.fullmatch(path["last"])), words)
    return text.printable(_TURN_MARKER.sub(r"\g<0> ", masked))


def tokens(words: str) -> int:
    """Estimate the tokens in a text, on the high side for any tokenizer.

    A digit, a symbol, or one byte of a non-Latin script may each be a token.
    """
    return len(_TOKEN.findall(words)) + len(words.encode()) - len(words)
