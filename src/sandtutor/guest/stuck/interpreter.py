"""Interprets turns of a loop on a copy of the program's state.

It knows the common statements and expressions. Any other ends the proof, and so does any exception, so
`except` clauses never run here.
"""

from __future__ import annotations

import _ast as ast
from types import CodeType, FunctionType, MethodType

from ..original_builtins import BUILTINS
from ..syntax_tree.nodes import positional_parameters
from . import operations
from .budget import Budget, UnprovableError
from .state import Namespace, Set, State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from .sources import Source

__builtins__ = BUILTINS

_RESUMABLE = 0x20 | 0x80 | 0x200  # The code flags of generators and coroutines.


class Interpreter:
    """Runs the code of one frame.

    `variables` has the frame's own variables for each scope's node: a dict for those that began during the
    proof, and under None the Namespace of the real frame. `outer` has its globals and its built-ins.
    """

    def __init__(
        self,
        shared: Shared,
        source: Source,
        outer: tuple[dict[str, Any], dict[str, Any]],
        variables: dict[Any, Any],
    ) -> None:
        self._shared, self._source, self._outer, self._variables = shared, source, outer, variables
        self._state, self._budget = shared.state, shared.budget
        self._returned: Any = None

    def turn(self, loop: ast.While) -> None:
        """Run one turn. Raises UnprovableError if that ends the loop."""
        if not self._value(loop.test) or self._block(loop.body) in (ast.Break, ast.Return):
            raise UnprovableError

    def _block(self, statements: list[ast.stmt]) -> type | None:
        """Run statements, and return the class of the `break`, `continue` or `return` that ended them."""
        for statement in statements:
            if jump := self._statement(statement):
                return jump
        return None

    def _statement(self, node: ast.stmt) -> type | None:
        self._budget.spend(1)
        match node:
            case ast.Assign(targets, value):
                result = self._value(value)
                for target in targets:
                    self._assign(target, result)
            case ast.If(test, body, otherwise):
                return self._block(body if self._value(test) else otherwise)
            case ast.AugAssign(target, operator, value):
                get, put = self._place(target)
                put(operations.calculate(self._budget, operator, get(), self._value(value), in_place=True))
            case ast.Expr(value):
                self._value(value)
            case ast.While() | ast.For():
                return self._loop(node)
            case ast.Break() | ast.Continue():
                return type(node)
            case ast.Return(value):
                self._returned = value and self._value(value)
                return ast.Return
            case ast.Try(body, _, otherwise, []):
                return self._block(body) or self._block(otherwise)
            case ast.Assert(test) if self._value(test):
                pass
            case ast.Delete([ast.Subscript(owner, key)]):
                operations.delete(self._budget, self._value(owner), self._value(key))
            case ast.Pass() | ast.Global() | ast.Nonlocal():
                pass
            case _:
                raise UnprovableError
        return None

    def _loop(self, node: ast.While | ast.For) -> type | None:
        for _ in self._turns(node):
            jump = self._block(node.body)
            if jump in (ast.Break, ast.Return):
                return jump if jump is ast.Return else None
        return self._block(node.orelse)

    def _turns(self, node: ast.While | ast.For) -> Iterator[None]:
        if isinstance(node, ast.For):
            for item in self._value(node.iter):
                self._assign(node.target, item)
                yield
        else:
            while self._value(node.test):
                yield

    def _assign(self, target: ast.expr, value: Any) -> None:
        self._budget.spend(1)
        if isinstance(target, ast.Tuple | ast.List):
            for part, item in [*zip(target.elts, value, strict=True)]:
                self._assign(part, item)
        else:
            self._place(target)[1](value)

    def _place(self, node: ast.expr) -> tuple[Callable[[], Any], Callable[[Any], None]]:
        """Evaluate the target of an assignment, and return functions that read and write it."""
        if isinstance(node, ast.Subscript):
            owner, key = self._value(node.value), self._value(node.slice)
        else:
            owner, key = self._owner(node)
        if type(owner) is Namespace and not isinstance(node, ast.Subscript):
            return lambda: self._state.read(owner, key), lambda value: self._state.write(owner, key, value)
        if type(owner) not in (list, dict) or type(key) is slice:
            raise UnprovableError
        return lambda: owner[key], lambda value: owner.__setitem__(key, value)

    def _owner(self, node: ast.expr) -> tuple[Any, str]:
        """The dict or Namespace that holds a variable or an attribute, and its name there."""
        if isinstance(node, ast.Attribute):
            return _with_attributes(self._value(node.value)), _public(node.attr)
        if not isinstance(node, ast.Name):
            raise UnprovableError
        name = _public(node.id)
        scope = self._source.tree.scopes.of[node].owner(name)
        if scope and scope.parent:
            return self._variables[scope.node if scope.node in self._variables else None], name
        is_built_in = name not in self._outer[0] and type(node.ctx) is ast.Load
        return self._state.namespace(self._outer[is_built_in]), name

    def _value(self, node: ast.expr) -> Any:
        self._budget.spend(1)
        match node:
            case ast.Name() | ast.Attribute():
                owner, name = self._owner(node)
                return owner[name] if type(owner) is dict else self._state.read(owner, name)
            case ast.Constant(value):
                return value
            case ast.Compare():
                return self._compare(node)
            case ast.BinOp(left, operator, right):
                return operations.calculate(self._budget, operator, self._value(left), self._value(right))
            case ast.Subscript(owner, key):
                return operations.item(self._budget, self._value(owner), self._value(key))
            case ast.Call():
                return self._call(node)
            case ast.BoolOp(operator, parts):
                for part in parts[:-1]:
                    if bool(result := self._value(part)) == isinstance(operator, ast.Or):
                        return result
                return self._value(parts[-1])
            case ast.UnaryOp(operator, operand):
                return operations.UNARY[type(operator)](self._value(operand))
            case ast.IfExp(test, body, otherwise):
                return self._value(body if self._value(test) else otherwise)
            case ast.NamedExpr(target, value):
                self._assign(target, result := self._value(value))
                return result
        return self._collection(node)

    def _compare(self, node: ast.Compare) -> bool:
        left = self._value(node.left)
        for operator, operand in zip(node.ops, node.comparators, strict=True):
            right = self._value(operand)
            if not operations.compare(self._budget, operator, left, right):
                return False
            left = right
        return True

    def _collection(self, node: ast.expr) -> Any:
        match node:
            case ast.Slice(lower, upper, step):
                return slice(*(part and self._value(part) for part in (lower, upper, step)))
            case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
                items = [self._value(part) for part in parts]
                return (
                    items
                    if type(node) is ast.List
                    else tuple(items)
                    if type(node) is ast.Tuple
                    else Set(items)
                )
            case ast.Dict(keys, values):
                return {self._value(key): self._value(value) for key, value in zip(keys, values, strict=True)}  # type: ignore[arg-type]
            case ast.ListComp(_, loops) | ast.GeneratorExp(_, loops):
                variables = {**self._variables, node: {}}
                inner = Interpreter(self._shared, self._source, self._outer, variables)
                made = inner._generate(node.elt, loops, iter(self._value(loops[0].iter)))
                return [*made] if type(node) is ast.ListComp else made
        raise UnprovableError

    def _generate(self, result: ast.expr, loops: list[ast.comprehension], items: Any) -> Iterator[Any]:
        if loops[0].is_async:
            raise UnprovableError
        for item in items:
            self._assign(loops[0].target, item)
            if not all(map(self._value, loops[0].ifs)):
                continue
            if loops[1:]:
                yield from self._generate(result, loops[1:], self._value(loops[1].iter))
            else:
                yield self._value(result)

    def _call(self, node: ast.Call) -> Any:
        method = ""
        if isinstance(node.func, ast.Attribute):
            called, method = self._value(node.func.value), _public(node.func.attr)
            if type(called) is Namespace:
                called, method = self._state.read(_with_attributes(called), method), ""
        else:
            called = self._value(node.func)
        args = [self._value(argument) for argument in node.args]
        named = {_public(keyword.arg): self._value(keyword.value) for keyword in node.keywords}
        if method:
            return operations.call_method(self._budget, called, method, args, named)
        if type(called) is Namespace:
            return self._call_own(called, args, named)
        return operations.call(self._budget, called, args, named)

    def _call_own(self, called: Namespace, args: list[Any], named: dict[str, Any]) -> Any:
        """Call a function or method that the learner wrote."""
        if type(called.original) is MethodType:
            args = [self._state.read(called, "__self__"), *args]
            called = self._state.read(called, "__func__")
        function = called.original
        if type(called.original) is not FunctionType or function.__code__.co_flags & _RESUMABLE:
            raise UnprovableError
        source = self._shared.source_of(function.__code__)
        node: Any = source and source.definition(function.__code__)
        if not source or node.args.vararg or node.args.kwarg or node.args.kwonlyargs or node.args.posonlyargs:
            raise UnprovableError
        self._shared.used[node] = source, function.__code__
        names = positional_parameters(node)
        defaults = dict(
            zip(reversed(names), reversed(self._state.read(called, "__defaults__") or ()), strict=False)
        )
        given = dict(zip(names[: len(args)], args, strict=True))
        variables = defaults | given | named
        if variables.keys() != {*names} or given.keys() & named.keys():
            raise UnprovableError
        outer = function.__globals__, function.__builtins__
        inner = Interpreter(self._shared, source, outer, {node: variables})
        inner._block(node.body)
        return inner._returned


class Shared:
    """What the interpreters of all frames in one proof share.

    `used` has the file and the code object of each function that was interpreted, by its node.
    """

    def __init__(self, budget: Budget, source_of: Callable[[CodeType], Source | None]) -> None:
        self.budget, self.source_of = budget, source_of
        self.state = State(budget)
        self.used: dict[Any, tuple[Source, CodeType]] = {}


def _with_attributes(value: Any) -> Namespace:
    if type(value) is not Namespace or value.is_callable:
        raise UnprovableError
    return value


def _public(name: str | None) -> str:
    """Refuse a name that Python treats specially, or changes inside a class."""
    if not name or name.startswith("__"):
        raise UnprovableError
    return name
