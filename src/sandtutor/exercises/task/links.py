"""Follows a task's links and pictures to the exercise's files, and decides which of those a learner may get.

A file is looked up among those that were loaded, so no address ever reaches the file system.
"""

import posixpath
import re
import unicodedata
from collections.abc import Collection
from typing import NamedTuple
from urllib.parse import unquote

from sandtutor import text
from sandtutor.exercises import alternatives, layout, manifest
from sandtutor.exercises.content import Content
from sandtutor.exercises.task import tree
from sandtutor.exercises.task.comments import without_comments
from sandtutor.exercises.task.tree import TaskNode

_PICTURE_TYPES = {
    **{kind: f"image/{kind}" for kind in ("png", "jpeg", "gif", "webp", "avif", "bmp")},
    "jpg": "image/jpeg",
    "svg": "image/svg+xml",
}
_ADDRESS_IN = {"a": "href", "img": "src"}
_WEB = re.compile(r"https?://|mailto:", re.IGNORECASE)
_EMBEDDED = tuple(f"data:{kind}{mark}" for kind in _PICTURE_TYPES.values() for mark in ";,")
_ELSEWHERE = re.compile(r"[a-zA-Z][\w+.-]*:|/|\.\.(?:/|$)")
_CASES = re.compile(rb"^[ \t#]*\[\[[ \t]*case[ \t]*\]\]|^[ \t]*case[ \t]*=[ \t]*\[\s*\{", re.MULTILINE)
_WITHHELD = "learners must not get tests that are hidden, or answers. Link to a copy of what they may see"


class LinkedTask(NamedTuple):
    """A task as a learner gets it.

    A link or picture that leads to one of `files` has that file's number as its `file` attribute, and its
    `name`. One that cannot be shown has no address left, and a sentence for the author in `problems`.
    """

    nodes: list[TaskNode | str]
    files: dict[str, bytes]
    problems: list[str]


class _LinkError(Exception):
    """A link cannot be shown. The message says why, and what to do."""


def resolve(content: Content) -> LinkedTask:
    """Parse an exercise's task, and collect the files that it links to."""
    task = LinkedTask(tree.parse(content.task), {}, [])
    for node in tree.elements(task.nodes):
        key = _ADDRESS_IN.get(node.tag, "")
        address = node.attributes.pop(key, "").strip()
        if node.tag == "img" and _WEB.match(address):
            node.attributes["href"] = address  # The learner may choose to go there.
        try:
            if _is_followed_as_it_is(node, address):
                node.attributes[key] = address
            elif address or node.tag == "img":
                node.attributes.update(_to_file(content, node, address, task.files))
        except _LinkError as error:
            what = "picture" if node.tag == "img" else "link to"
            shown = text.shorten(unquote(address), 100) or "that is drawn in HTML"
            task.problems.append(f"The task's {what} {shown} cannot be shown: {error}.")
    if task.nodes[-1:] == [TaskNode("p", [tree.CUT])]:
        task.problems.append(f"The page shows the first {tree.MAX_CHARACTERS:,} characters of the task.")
    return task


def named_in(markdown: str, paths: Collection[str]) -> list[str]:
    """Those of the paths that a task links to, less any that is named like a hidden test or an answer."""
    nodes = tree.elements(tree.parse(markdown))
    addresses = {node.attributes.get(_ADDRESS_IN.get(node.tag, ""), "") for node in nodes}
    found = {_spelled_as_in(paths, _path_of(address)) for address in addresses}
    return sorted(path for path in found if path in paths and not _is_named_secret(path))


def _is_followed_as_it_is(node: TaskNode, address: str) -> bool:
    if node.tag == "img":
        return address.startswith(_EMBEDDED)
    return address.startswith("#") or bool(_WEB.match(address))


def _to_file(content: Content, node: TaskNode, address: str, files: dict[str, bytes]) -> dict[str, str]:
    """Add the file at an address to `files`, and return the attributes that refer to it."""
    path = _path_of(address)
    if not address or _WEB.match(address) or _ELSEWHERE.match(path):
        raise _LinkError(
            "the page loads only files in the exercise's folder. Save it there, and link to that"
        )
    known = {*content.starter, *content.hidden.files}
    path = _spelled_as_in(known, path)
    target = content.symlinks.get(path, path)
    if (
        _is_withheld(content, path)
        or _is_withheld(content, target)
        or (path in known and target not in known)
    ):
        raise _LinkError(_WITHHELD)
    if path not in known:
        raise _LinkError("the exercise has no such file. Add it, or correct the name")
    attributes = {"name": path}
    if node.tag == "img":
        if not (kind := _PICTURE_TYPES.get(path.rpartition(".")[2].lower())):
            raise _LinkError("a picture must be a PNG, JPEG, GIF, WebP, AVIF, BMP or SVG file. Convert it")
        attributes["type"] = kind
    if path not in files:
        files[path] = content.starter[path].encode() if path in content.starter else _read(content, path)
    return attributes | {"file": str([*files].index(path))}


def _read(content: Content, path: str) -> bytes:
    data = content.visible.files[path]
    if content.symlinks.get(path, path).lower().endswith(".md") and path not in content.provided:
        return without_comments(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    return data


def _path_of(address: str) -> str:
    return posixpath.normpath(unquote(re.split(r"[?#]", address.strip())[0]).replace("\\", "/"))


def _spelled_as_in(paths: Collection[str], path: str) -> str:
    """The file that a path names where letter case and the form of accents do not count, as on macOS."""

    def folded(one: str) -> str:
        return unicodedata.normalize("NFC", one).casefold()

    return (
        path if path in paths else next((one for one in sorted(paths) if folded(one) == folded(path)), path)
    )


def _is_withheld(content: Content, path: str) -> bool:
    """Whether a path is, or may be, that of a hidden test, an answer or the manifest."""
    if path in content.starter or path in content.provided:
        return False
    if path in content.hidden.tests or _is_named_secret(path):
        return True
    data = content.visible.files.get(path)
    return path in content.hidden.files if data is None else bool(_CASES.search(data))


def _is_named_secret(path: str) -> bool:
    parts = [part for name in path.split("/") for part in (name, name.lower())]
    return path.lower().startswith((manifest.MANIFEST, f"{alternatives.FOLDER}/", ".meta/")) or any(
        layout.says_hidden(part) or layout.says_solution(part) for part in parts
    )
