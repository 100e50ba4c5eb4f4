"""Finds `while True` with no way out."""

import ast
from collections.abc import Iterator

from sandtutor.screening.finding import Finding, Severity
from sandtutor.screening.names import Names, Scope

_EXITS = {"builtins.exit", "builtins.quit", "sys.exit", "os._exit", "os.abort"}
_LOOPS = (ast.While, ast.For, ast.AsyncFor)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def find(names: Names, file: str) -> Iterator[Finding]:
    loops = [
        (node, scope) for node, scope in names.nodes if isinstance(node, ast.While) and _is_true(node.test)
    ]
    if not loops:
        return
    leaving = _functions_that_leave(names)
    # An exception ends a loop on purpose when a `try` around it catches one, as with EOFError.
    guarded = {
        statement
        for node, _ in names.nodes
        if isinstance(node, ast.Try) and node.handlers
        for statement in node.body
    }
    for loop, scope in loops:
        if loop not in guarded and not _has_way_out(loop, scope, names, leaving):
            yield Finding("endless_loop", "while True", file, loop.lineno, Severity.RISKY, "loop")


def _is_true(test: ast.expr) -> bool:
    return isinstance(test, ast.Constant) and bool(test.value)


def _has_way_out(loop: ast.While, scope: Scope, names: Names, leaving: set[str]) -> bool:
    pending: list[tuple[ast.AST, bool]] = [(statement, True) for statement in loop.body]
    while pending:
        node, is_ours = pending.pop()
        if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom) or _leaves(node, scope, names, leaving):
            return True
        if isinstance(node, ast.Break) and is_ours:
            return True
        if isinstance(node, _LOOPS):
            # A `break` in an inner loop ends that loop; one in its `else` ends ours.
            otherwise = {id(statement) for statement in node.orelse}
            pending += [(child, is_ours and id(child) in otherwise) for child in ast.iter_child_nodes(node)]
        elif not isinstance(node, _DEFINITIONS):
            pending += [(child, is_ours) for child in ast.iter_child_nodes(node)]
    return False


def _leaves(node: ast.AST, scope: Scope, names: Names, leaving: set[str]) -> bool:
    if isinstance(node, ast.Call):
        return _called_name(node) in leaving or bool(names.meanings(node.func, scope) & _EXITS)
    return isinstance(node, ast.Raise)


def _called_name(call: ast.Call) -> str:
    return str(getattr(call.func, "id", None) or getattr(call.func, "attr", ""))


def _functions_that_leave(names: Names) -> set[str]:
    """The learner's own functions that exit or raise, themselves or through each other."""
    callers: dict[str, set[str]] = {}
    pending = []
    for node, scope in names.nodes:
        if scope.function and _leaves(node, scope, names, set()):
            pending.append(scope.function)
        elif scope.function and isinstance(node, ast.Call):
            callers.setdefault(_called_name(node), set()).add(scope.function)
    leaving = set()
    while pending:
        leaving.add(name := pending.pop())
        pending += callers.pop(name, ())
    return leaving
