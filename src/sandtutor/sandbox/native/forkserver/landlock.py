"""Landlock: read the view, write the work folder, and nothing else.

A cell stacks two rulesets and gets what both allow. The fine one lists the view entry by entry; it takes
hundreds of calls, so the server builds it once, with the parent of all work folders in it. The coarse one
is the cell's own, and narrows that parent to one folder.
"""

from __future__ import annotations

import os
import stat
import sys
from _collections_abc import Iterable
from _struct import pack

from . import libc
from .view import View

if sys.platform != "linux":
    raise ImportError("Linux only")

_WRITE_FILE, _READ_FILE, _READ_FOLDER = 1 << 1, 1 << 2, 1 << 3
_REMOVE, _MAKE_FOLDER, _MAKE_FILE = 1 << 4 | 1 << 5, 1 << 7, 1 << 8
_MOVE, _TRUNCATE = 1 << 13, 1 << 14
_ON_FILES = _WRITE_FILE | _READ_FILE | _TRUNCATE
_READ = _READ_FILE | _READ_FOLDER
_WORK = _READ | _ON_FILES | _REMOVE | _MAKE_FOLDER | _MAKE_FILE | _MOVE
_FILE_RIGHTS_BY_ABI = {1: 13, 2: 14, 3: 15, 4: 15}  # 16 from then on


class Landlock:
    """Raises OSError where the kernel has no Landlock."""

    def __init__(self, view: View, work_parent: str) -> None:
        abi = libc.call("landlock_create_ruleset", None, 0, 1)
        self._handled = (1 << _FILE_RIGHTS_BY_ABI.get(abi, 16)) - 1
        no_tcp, no_signals_or_abstract_sockets = (3 if abi >= 4 else 0), (3 if abi >= 6 else 0)
        self._attributes = pack("QQQ", self._handled, no_tcp, no_signals_or_abstract_sockets)
        self._roots = [self._rule(root, _READ) for root in view.roots]
        self._roots.append(self._rule(os.devnull, _ON_FILES))

        fine = self._ruleset(self._roots[-1:])
        # Importing lists these folders. That right is inherited, so names below them show too.
        wanted = [(folder, _READ_FOLDER) for folder in view.imports if os.path.isdir(folder)]
        for path, rights in (*wanted, *((path, _READ) for path in view.one_by_one()), (work_parent, _WORK)):
            self._add_path(fine, path, rights)
        self._fine = fine

    def restrict(self, work_folder: str) -> None:
        coarse = self._ruleset(self._roots)
        self._add_path(coarse, work_folder, _WORK)
        for ruleset in (coarse, self._fine):
            libc.call("landlock_restrict_self", ruleset, 0)
            os.close(ruleset)

    def _rule(self, path: str, rights: int) -> tuple[int, bytes]:
        handle = os.open(path, libc.O_PATH)
        if not stat.S_ISDIR(os.fstat(handle).st_mode):
            rights &= _ON_FILES
        return handle, pack("=Qi", rights & self._handled, handle)

    def _ruleset(self, rules: Iterable[tuple[int, bytes]]) -> int:
        ruleset = libc.call("landlock_create_ruleset", self._attributes, len(self._attributes), 0)
        for _, rule in rules:
            libc.call("landlock_add_rule", ruleset, 1, rule, 0)
        return ruleset

    def _add_path(self, ruleset: int, path: str, rights: int) -> None:
        handle, rule = self._rule(path, rights)
        libc.call("landlock_add_rule", ruleset, 1, rule, 0)
        os.close(handle)
