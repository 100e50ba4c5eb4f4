"""Lists a file's loops, and finds each `while` that is always true and has no way out."""

from __future__ import annotations

import _ast as ast

from ..syntax_tree.nodes import FUNCTIONS, LOOPS, children, last_name, walk
from .aliases import AliasResolver

# A loop's function, first and last line, and kind: for, while, menu (always true, with a way out) or endless.
Loop = tuple[str, int, int, str]

_EXITS = {"builtins.exit", "builtins.quit", "sys.exit", "os._exit", "os.abort"}


def find(aliases: AliasResolver) -> tuple[list[Loop], list[tuple[int, str, str]]]:
    """Describe each loop of the file in source order, and each endless one by its line, detail and topic."""
    loops = [node for node in aliases.tree.nodes if isinstance(node, LOOPS)]
    exits = _LoopExits(aliases) if any(map(_is_while_true, loops)) else None
    found, endless = [], []
    for loop in loops:
        function = aliases.tree.scopes.of[loop].function_name
        kind = "while" if isinstance(loop, ast.While) else "for"
        if exits and _is_while_true(loop):
            kind = "menu" if exits.can_end(loop, function) else "endless"
        if kind == "endless" and isinstance(loop, ast.While):
            endless.append((loop.lineno, *_why_endless(loop)))
        found.append((function[:100], loop.lineno, loop.end_lineno or loop.lineno, kind))
    return found, endless


def _is_while_true(loop: ast.AST) -> bool:
    return isinstance(loop, ast.While) and _always_true(loop.test) is not None


def _always_true(test: ast.expr) -> tuple[str, str] | None:
    """If the condition cannot be false: the part that makes it so, and the topic of the advice."""
    match test:
        case ast.Constant(value=value) if value:
            return "while True", "loop"
        case ast.BoolOp(op=ast.Or(), values=parts):
            if fixed := [part.value for part in parts if isinstance(part, ast.Constant) and part.value]:
                shown = repr(fixed[0]) if not isinstance(fixed[0], int) or fixed[0] < 10**20 else "…"
                return f"or {shown}", "loop.fixed_part"
            unequal = {pair for pair in map(_unequal_to, parts) if pair}
            if len({name for name, _ in unequal}) < len(unequal):
                return "or", "loop.either_differs"
            return next(filter(None, map(_always_true, parts)), None)
    return None


def _unequal_to(test: ast.expr) -> tuple[str, object] | None:
    """The name and the value of a test such as `answer != "y"`."""
    match test:
        case ast.Compare(left=ast.Name(id=name), ops=[ast.NotEq()], comparators=[ast.Constant(value=value)]):
            return name, value
    return None


def _why_endless(loop: ast.While) -> tuple[str, str]:
    detail, topic = _always_true(loop.test) or ("", "")
    has_break = any(isinstance(node, ast.Break) for line in loop.body for node in walk(line, FUNCTIONS))
    return detail, "loop.inner_break" if has_break and topic == "loop" else topic


class _LoopExits:
    """Decides whether a loop can end other than by its condition: by a jump, an exception or an exit."""

    def __init__(self, aliases: AliasResolver) -> None:
        self._aliases = aliases
        self._in_try: set[ast.AST] = set()
        self._exiting_functions: set[str] = set()
        callers: dict[str, set[str]] = {}
        pending = []
        for node in aliases.tree.nodes:
            function = aliases.tree.scopes.of[node].function_name
            # Inside a `try`, any call may end the loop on purpose, as `input()` does with EOFError.
            if node in self._in_try and not isinstance(node, FUNCTIONS):
                self._in_try.update(children(node))
            if isinstance(node, ast.Try | ast.With) and _catches(node):
                self._in_try.update(node.body)
            if self._exits_or_raises(node):
                pending.append(function)
            elif isinstance(node, ast.Call):
                callers.setdefault(last_name(node.func), set()).add(function)
        self._called_in_try = {last_name(node.func) for node in self._in_try if isinstance(node, ast.Call)}
        while pending:  # A function that calls one that exits or raises does so too.
            if name := pending.pop():
                self._exiting_functions.add(name)
                pending += callers.pop(name, ())
        if self._exiting_functions:
            self._exiting_functions.add("")  # A call such as `menu[choice]()` may be any of them.

    def can_end(self, loop: ast.While | ast.For | ast.AsyncFor, function: str) -> bool:
        is_in_try = loop in self._in_try or (function and function in self._called_in_try)
        pending: list[tuple[ast.AST, bool]] = [(statement, True) for statement in loop.body]
        while pending:
            node, breaks_out = pending.pop()
            if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom) or self._exits_or_raises(node):
                return True
            if (isinstance(node, ast.Break) and breaks_out) or (is_in_try and isinstance(node, ast.Call)):
                return True
            if isinstance(node, LOOPS):
                # A `break` in an inner loop ends that loop; one in its `else` ends this one.
                otherwise = set(node.orelse)
                pending += [(child, breaks_out and child in otherwise) for child in children(node)]
            elif not isinstance(node, FUNCTIONS):
                pending += [(child, breaks_out) for child in children(node)]
        return False

    def _exits_or_raises(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Call):
            is_own = last_name(node.func) in self._exiting_functions
            return is_own or bool(self._aliases.meanings(node.func) & _EXITS)
        return isinstance(node, ast.Raise)


def _catches(node: ast.Try | ast.With) -> bool:
    if isinstance(node, ast.Try):
        return bool(node.handlers)
    contexts = (item.context_expr for item in node.items)
    return any(isinstance(call, ast.Call) and last_name(call.func) == "suppress" for call in contexts)
