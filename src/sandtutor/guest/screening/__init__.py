"""Static checks. They warn early and explain; they are not the sandbox.

They run in the cell, before the learner's code and under limits, because a few kilobytes of source can
cost a parser or a checker gigabytes. So the host never parses a submission.
"""

from __future__ import annotations

import _ast as ast
import sys
import warnings

from . import forbidden, loops, uses
from .catalogue import DANGEROUS, DENIED, RISKY
from .names import Names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAX_FINDINGS = 50
_MAX_LOOPS = 200
_PACKAGES = ("matplotlib", "numpy", "pandas")
_CATCH_MEMORY_ERROR = ("MemoryError", "Exception", "BaseException")


def is_hidden_by_a_file(module: str) -> bool:
    """Python finds built-in and frozen modules before it looks in the program's folder."""
    ahead = (
        finder for finder in sys.meta_path if isinstance(finder, type) and finder.__name__ != "PathFinder"
    )
    return module not in ("encodings", "importlib") and not any(
        finder.find_spec(module, None) for finder in ahead
    )


class Screening:
    """Collects what the report of a loaded submission holds. `rules` are the policy's static settings."""

    def __init__(self, sources: list[str], rules: dict[str, Any]) -> None:
        self.leans_on_id = False
        self._rules = rules
        self._files: list[tuple[str, Names]] = []
        # A folder with no `__init__.py` does not hide the standard module of its name.
        tops = {name.removesuffix("/__init__.py").removesuffix(".py") for name in sources}
        self._own = set(filter(is_hidden_by_a_file, tops - {"main"}))
        self.report: dict[str, Any] = {"blocking": [], "warnings": [], "loops": [], "clashes": []}

    def add(self, file: str, source: bytes | ast.Module) -> None:
        with warnings.catch_warnings(action="ignore"):  # The real compile shows them.
            names = Names(compile(source, file, "exec", ast.PyCF_ONLY_AST, dont_inherit=True))
        if self._rules.get("forbid"):
            self._files.append((file, names))
        found = uses.UseFinder(names, self._own, self._rules)
        all_loops = loops.find(names)
        endless = [
            (loop[1], "endless_loop", "while True", RISKY, "loop")
            for loop in all_loops
            if loop[3] == "endless"
        ]
        for line, kind, detail, severity, topic in sorted({*found.all(), *endless}):
            blocks = self._blocks(severity)
            findings = self.report["blocking" if blocks else "warnings"]
            if len(findings) < _MAX_FINDINGS:
                event = "risky_import" if kind == "blocked_import" and not blocks else kind
                findings.append((event, detail[:200], file, line, severity, topic))
        self.report["loops"] += [
            (file, *loop) for loop in all_loops[: _MAX_LOOPS - len(self.report["loops"])]
        ]
        self.leans_on_id |= "copy" in found.imported or found.calls_id
        module = file.removesuffix(".py")
        if module in self._own and (module in sys.stdlib_module_names or module in _PACKAGES):
            self.report["clashes"].append((module, module in found.imported))
        if any(_catches_memory_error(node) for node, _ in names.nodes if isinstance(node, ast.ExceptHandler)):
            self.report["catches_memory_error"] = True

    def finish(self) -> None:
        """Look for what the exercise forbids. It needs all files: one may define what another uses."""
        blocking = self.report["blocking"]
        files, self._files = self._files, []
        order = {file: at for at, (file, _) in enumerate(files)}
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
