"""What is done to all text on its way to a model, and how much room it will take there."""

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
    """Paths lose their folders, which name people and projects. A program can print where Python lives."""
    masked = _PATH.sub(lambda path: "/…/" + path["last"] * bool(_FILE_NAME.fullmatch(path["last"])), words)
    return text.printable(_TURN_MARKER.sub(r"\g<0> ", masked))


def tokens(words: str) -> int:
    """On the high side for any tokenizer: a digit, a sign or a byte of another script may each be one."""
    return len(_TOKEN.findall(words)) + len(words.encode()) - len(words)
