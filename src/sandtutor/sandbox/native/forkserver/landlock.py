"""The Landlock rules: a cell may read the FileView and write its work folder, and nothing else.

A cell applies two rulesets, and gets only what both allow. The fine one lists the view entry by entry. That
takes hundreds of calls, so the server builds it once, with the parent of all work folders in it. The coarse
one is built by the cell, and narrows that parent to its own folder.
"""

from __future__ import annotations

import os
import stat
import sys
from _collections_abc import Iterable
from _struct import pack

from . import libc
from .view import FileView

if sys.platform != "linux":
    raise ImportError("Linux only")

# From <linux/landlock.h>, without the prefixes LANDLOCK_ and ACCESS_FS_.
_CREATE_RULESET_VERSION, _RULE_PATH_BENEATH = 1, 1
_WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = 1 << 1, 1 << 2, 1 << 3, 1 << 4, 1 << 5
_MAKE_DIR, _MAKE_REG, _REFER, _TRUNCATE = 1 << 7, 1 << 8, 1 << 13, 1 << 14
_NET_BIND_TCP, _NET_CONNECT_TCP, _SCOPE_ABSTRACT_UNIX_SOCKET, _SCOPE_SIGNAL = 1, 2, 1, 2

_ON_FILES = _WRITE_FILE | _READ_FILE | _TRUNCATE
_READ = _READ_FILE | _READ_DIR
_WORK = _READ | _ON_FILES | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_REG | _REFER
_FILE_RIGHTS_BY_ABI = {1: 13, 2: 14, 3: 15, 4: 15}  # How many rights each ABI knows. Later ones know 16.


class Landlock:
    """The rules for all cells of one parent. Making it raises OSError where the kernel has no Landlock."""

    def __init__(self, view: FileView, work_parent: str) -> None:
        abi = libc.call("landlock_create_ruleset", None, 0, _CREATE_RULESET_VERSION)
        self._handled = (1 << _FILE_RIGHTS_BY_ABI.get(abi, 16)) - 1
        denied_network = _NET_BIND_TCP | _NET_CONNECT_TCP if abi >= 4 else 0
        scoped = _SCOPE_ABSTRACT_UNIX_SOCKET | _SCOPE_SIGNAL if abi >= 6 else 0
        self._attributes = pack("QQQ", self._handled, denied_network, scoped)
        self._roots = [self._rule(root, _READ) for root in view.roots]
        self._roots.append(self._rule(os.devnull, _ON_FILES))

        self._fine = self._ruleset(self._roots[-1:])
        # Importing lists these folders. That right is inherited, so names below them show too.
        wanted = [(folder, _READ_DIR) for folder in view.imports if os.path.isdir(folder)]
        for path, rights in (
            *wanted,
            *((path, _READ) for path in view.allowed_paths()),
            (work_parent, _WORK),
        ):
            self._add_path(self._fine, path, rights)

    def restrict(self, work_folder: str) -> None:
        """Apply both rulesets to this process, for good."""
        coarse = self._ruleset(self._roots)
        self._add_path(coarse, work_folder, _WORK)
        for ruleset in (coarse, self._fine):
            libc.call("landlock_restrict_self", ruleset, 0)
            os.close(ruleset)

    def _rule(self, path: str, rights: int) -> tuple[int, bytes]:
        """Open `path`, and return its descriptor with a `landlock_path_beneath_attr` for it."""
        handle = os.open(path, libc.O_PATH)
        if not stat.S_ISDIR(os.fstat(handle).st_mode):
            rights &= _ON_FILES
        return handle, pack("=Qi", rights & self._handled, handle)

    def _ruleset(self, rules: Iterable[tuple[int, bytes]]) -> int:
        ruleset = libc.call("landlock_create_ruleset", self._attributes, len(self._attributes), 0)
        for _, rule in rules:
            libc.call("landlock_add_rule", ruleset, _RULE_PATH_BENEATH, rule, 0)
        return ruleset

    def _add_path(self, ruleset: int, path: str, rights: int) -> None:
        handle, rule = self._rule(path, rights)
        libc.call("landlock_add_rule", ruleset, _RULE_PATH_BENEATH, rule, 0)
        os.close(handle)
