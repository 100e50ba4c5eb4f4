"""Static checks of the learner's source. They warn early and explain; the sandbox is what enforces.

They run in the cell, before the learner's code and under its limits, because a few kilobytes of source can
cost a parser or a checker gigabytes. That is why the host never parses a submission.
"""

from __future__ import annotations

import _ast as ast
import sys
import warnings

from ..syntax_tree.tree import SyntaxTree
from . import forbidden, loops, uses
from .aliases import AliasResolver
from .catalogue import DANGEROUS, DENIED, RISKY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAX_FINDINGS = 50
_MAX_LOOPS = 200
_MAX_KEPT_NODES = 8000  # They take about 3 MB of the program's memory.
_PACKAGES = ("matplotlib", "numpy", "pandas")
_CATCH_MEMORY_ERROR = ("MemoryError", "Exception", "BaseException")


def is_hidden_by_a_file(module: str) -> bool:
    """Whether a learner's file of this name would be imported in place of the standard module.

    Python finds built-in and frozen modules before it looks in the program's folder.
    """
    finders = (one for one in sys.meta_path if isinstance(one, type) and one.__name__ != "PathFinder")
    is_built_in = module in ("encodings", "importlib") or any(one.find_spec(module, None) for one in finders)
    return not is_built_in


class Screening:
    """Runs the static checks on a submission's files, and collects the findings in `report`.

    Call `add` for each file and then `finish`. `rules` are the policy's settings for static checks.
    `relies_on_id` says that the program calls `id` or imports `copy`, both of which an audit hook slows down.
    `trees` keeps the files' syntax trees by name, while they are small.
    """

    def __init__(self, sources: list[str], rules: dict[str, Any]) -> None:
        self.relies_on_id = False
        self.trees: dict[str, SyntaxTree] = {}
        self._room = _MAX_KEPT_NODES
        self._rules = rules
        self._files: list[AliasResolver] = []
        # A folder with no `__init__.py` does not hide the standard module of its name.
        tops = {name.removesuffix("/__init__.py").removesuffix(".py") for name in sources}
        self._own_modules = set(filter(is_hidden_by_a_file, tops - {"main"}))
        self.report: dict[str, Any] = {"blocking": [], "warnings": [], "loops": [], "clashes": []}

    def add(self, file: str, source: bytes | ast.Module) -> None:
        """Check one file, given as source or as a tree."""
        with warnings.catch_warnings(action="ignore"):  # They are shown when the file is compiled to run.
            tree = SyntaxTree(file, compile(source, file, "exec", ast.PyCF_ONLY_AST, dont_inherit=True))
        if len(tree.nodes) <= self._room:
            self._room -= len(tree.nodes)
            self.trees.setdefault(file, tree)
        aliases = AliasResolver(tree)
        if self._rules.get("forbid"):
            self._files.append(aliases)
        found = uses.UseFinder(aliases, self._own_modules, self._rules)
        all_loops, endless_loops = loops.find(aliases)
        endless = [(line, "endless_loop", detail, RISKY, topic) for line, detail, topic in endless_loops]
        for line, kind, detail, severity, topic in sorted({*found.find(), *endless}):
            blocks = self._blocks(severity)
            findings = self.report["blocking" if blocks else "warnings"]
            if len(findings) < _MAX_FINDINGS:
                event = "risky_import" if kind == "blocked_import" and not blocks else kind
                findings.append((event, detail[:200], file, line, severity, topic))
        room = _MAX_LOOPS - len(self.report["loops"])
        self.report["loops"] += [(file, *loop) for loop in all_loops[:room]]
        self.relies_on_id |= "copy" in found.imported or found.calls_id
        module = file.removesuffix(".py")
        if module in self._own_modules and (module in sys.stdlib_module_names or module in _PACKAGES):
            self.report["clashes"].append((module, module in found.imported))
        if any(_catches_memory_error(node) for node in tree.nodes if isinstance(node, ast.ExceptHandler)):
            self.report["catches_memory_error"] = True

    def finish(self) -> None:
        """Look for what the exercise forbids. This needs all files: one may define what another uses."""
        blocking = self.report["blocking"]
        files, self._files = self._files, []
        order = {aliases.tree.file: at for at, aliases in enumerate(files)}
        for file, line, name in sorted({*forbidden.find(files, set(self._rules.get("forbid", ())))}):
            blocking.append(("blocked_call", name[:200], file, line, DENIED, "forbidden"))
        if files:
            blocking.sort(key=lambda finding: (order[finding[2]], finding[3]))
            del blocking[_MAX_FINDINGS:]

    def _blocks(self, severity: str) -> bool:
        checks = self._rules["checks"]
        return severity == DENIED or checks == "strict" or (checks == "standard" and severity == DANGEROUS)


def _catches_memory_error(handler: ast.ExceptHandler) -> bool:
    kinds = getattr(handler.type, "elts", [handler.type])
    return any(kind is None or getattr(kind, "id", "") in _CATCH_MEMORY_ERROR for kind in kinds)
