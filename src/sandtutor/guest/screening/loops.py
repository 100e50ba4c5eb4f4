"""Lists the loops, and finds `while True` with no way out."""

from __future__ import annotations

import _ast as ast

from .names import Names, Scope, children

# Its function, first and last line, and kind: for, while, menu (`while True` with a way out) or endless.
Loop = tuple[str, int, int, str]

_EXITS = {"builtins.exit", "builtins.quit", "sys.exit", "os._exit", "os.abort"}
_LOOPS = (ast.While, ast.For, ast.AsyncFor)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def find(names: Names) -> list[Loop]:
    loops = [(node, scope) for node, scope in names.nodes if isinstance(node, _LOOPS)]
    exits = _Exits(names) if any(_is_while_true(loop) for loop, _ in loops) else None
    found = []
    for loop, scope in loops:
        kind = "while" if isinstance(loop, ast.While) else "for"
        if exits and _is_while_true(loop):
            kind = "menu" if exits.can_end(loop, scope) else "endless"
        found.append((scope.function[:100], loop.lineno, loop.end_lineno or loop.lineno, kind))
    return found


def _is_while_true(loop: ast.AST) -> bool:
    return isinstance(loop, ast.While) and isinstance(loop.test, ast.Constant) and bool(loop.test.value)


class _Exits:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._guarded: set[ast.AST] = set()
        self._leaving: set[str] = set()
        callers: dict[str, set[str]] = {}
        pending = []
        for node, scope in names.nodes:
            # An exception ends a loop on purpose when something around it catches one, as with EOFError.
            if node in self._guarded and not isinstance(node, _DEFINITIONS):
                self._guarded.update(children(node))
            if isinstance(node, ast.Try | ast.With) and _catches(node):
                self._guarded.update(node.body)
            if self._leaves(node, scope):
                pending.append(scope.function)
            elif isinstance(node, ast.Call):
                callers.setdefault(_called_name(node), set()).add(scope.function)
        self._called_guarded = {_called_name(node) for node in self._guarded if isinstance(node, ast.Call)}
        while pending:  # The learner's own functions that exit or raise, themselves or through each other.
            if name := pending.pop():
                self._leaving.add(name)
                pending += callers.pop(name, ())
        if self._leaving:
            self._leaving.add("")  # A call such as `menu[choice]()` may be any of them.

    def can_end(self, loop: ast.While | ast.For | ast.AsyncFor, scope: Scope) -> bool:
        guarded = loop in self._guarded or (scope.function and scope.function in self._called_guarded)
        pending: list[tuple[ast.AST, bool]] = [(statement, True) for statement in loop.body]
        while pending:
            node, is_ours = pending.pop()
            if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom) or self._leaves(node, scope):
                return True
            if (isinstance(node, ast.Break) and is_ours) or (guarded and isinstance(node, ast.Call)):
                return True
            if isinstance(node, _LOOPS):
                # A `break` in an inner loop ends that loop; one in its `else` ends ours.
                otherwise = set(node.orelse)
                pending += [(child, is_ours and child in otherwise) for child in children(node)]
            elif not isinstance(node, _DEFINITIONS):
                pending += [(child, is_ours) for child in children(node)]
        return False

    def _leaves(self, node: ast.AST, scope: Scope) -> bool:
        if isinstance(node, ast.Call):
            return _called_name(node) in self._leaving or bool(
                self._names.meanings(node.func, scope) & _EXITS
            )
        return isinstance(node, ast.Raise)


def _catches(node: ast.Try | ast.With) -> bool:
    if isinstance(node, ast.Try):
        return bool(node.handlers)
    contexts = (item.context_expr for item in node.items)
    return any(isinstance(context, ast.Call) and _called_name(context) == "suppress" for context in contexts)


def _called_name(call: ast.Call) -> str:
    return str(getattr(call.func, "id", None) or getattr(call.func, "attr", ""))
