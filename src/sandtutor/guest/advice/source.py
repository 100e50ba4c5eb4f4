"""One file of the learner's, with what is sure about its values without running it."""

from __future__ import annotations

import _ast as ast

from ..syntax_tree.nodes import DEFS, LOOPS, last_name, walk
from ..syntax_tree.tree import SyntaxTree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..syntax_tree.scopes import Binding

TEXT, TEXTS, NUMBER, TRUTH = "text", "list of texts", "number", "True or False"
TEXT_METHODS = {"lower", "upper", "strip", "lstrip", "rstrip", "capitalize", "casefold", "swapcase"}
TEXT_TESTS = {"isdigit", "isalpha", "isalnum", "isupper", "islower", "isspace", "isnumeric", "isdecimal"}
_OF_CONSTANT = {str: TEXT, int: NUMBER, float: NUMBER, bool: TRUTH}
_OF_BUILT_IN = {
    **dict.fromkeys(("input", "str", "chr"), TEXT),
    **dict.fromkeys(("int", "float", "len", "ord"), NUMBER),
    **dict.fromkeys(("bool", "isinstance", "any", "all"), TRUTH),
}
_OF_TEXT_METHOD = {
    **dict.fromkeys((*TEXT_METHODS, "replace", "title", "format", "join"), TEXT),
    **dict.fromkeys(("count", "find", "index"), NUMBER),
    **dict.fromkeys(("split", "splitlines"), TEXTS),
}
_REACH_VARIABLES_BY_NAME = ("eval", "exec", "globals", "locals", "vars")
_ARRAY_PACKAGES = {"numpy", "pandas", "scipy", "torch", "polars", "sympy"}
_MAX_BINDINGS = 50


class Remark:
    """What a rule found at `node`. `key` names its table of words, which may quote `part` and `other`.

    `related` are other nodes that belong to the same mistake.
    """

    def __init__(self, key: str, node: Any, part: Any = "", other: Any = "", related: Any = ()) -> None:
        self.key, self.node, self.part, self.other, self.related = key, node, part, other, related


class Source(SyntaxTree):
    """A syntax tree that can also tell the type of some expressions.

    It `is_whole` if no code outside `text` can set its variables, and `stands_alone` if no test, other file
    or person can read them.
    """

    def __init__(
        self, file: str, root: Any, text: str, is_whole: bool, *, is_notebook: bool, stands_alone: bool
    ) -> None:
        super().__init__(file, root, text)
        self.is_notebook, self.stands_alone = is_notebook, stands_alone
        self.imported: set[str] = set()
        self.reads: dict[str, list[ast.Name]] = {}
        self._attributes_set: set[str] = set()
        self._types: dict[Binding, str | None] = {}
        for node in self.nodes:
            match node:
                case ast.alias(name) | ast.ImportFrom(str(name)):
                    self.imported.update(name.split("."))
                case ast.Name(name, ast.Load()):
                    self.reads.setdefault(name, []).append(node)
                case ast.Attribute(_, name, ast.Store()):
                    self._attributes_set.add(name)
        self.is_whole = is_whole and not any(name in self.reads for name in _REACH_VARIABLES_BY_NAME)
        # Their objects give operators and methods other meanings.
        self.has_arrays = not _ARRAY_PACKAGES.isdisjoint(self.imported)

    def quoted(self, part: ast.AST | str) -> str:
        return part if isinstance(part, str) else self.text_of(part)

    def code_of(self, node: ast.AST) -> tuple[object, ...]:
        """A value that is equal for two nodes if they are the same code, whatever their layout."""
        return tuple(
            (type(one), *(_shape(getattr(one, field, None)) for field in one._fields)) for one in walk(node)
        )

    def built_in(self, node: ast.AST) -> str:
        """The name of the built-in function that `node` calls, or ""."""
        match node:
            case ast.Call(ast.Name(name) as function) if not self.bindings_of(function):
                return name
        return ""

    def method(self, node: ast.AST) -> str:
        """The name of the method that `node` is or calls, or "" if it may be the learner's or a module's."""
        attribute = node.func if isinstance(node, ast.Call) else node
        if not isinstance(attribute, ast.Attribute) or attribute.attr in self._attributes_set:
            return ""
        owners = self.bindings_of(attribute.value) if isinstance(attribute.value, ast.Name) else ()
        namesakes = self.scopes.bindings.get(attribute.attr, ())
        is_other = any(isinstance(one.owner, ast.ClassDef) for one in namesakes) or any(
            isinstance(one.node, ast.alias) for one in owners
        )
        return "" if is_other else attribute.attr

    def is_condition(self, node: ast.AST) -> bool:
        """Whether only the truth of this expression is used."""
        parent = self.parent(node)
        while isinstance(parent, ast.BoolOp):
            node, parent = parent, self.parent(parent)
        is_negated = isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not)
        return is_negated or getattr(parent, "test", None) is node or node in getattr(parent, "ifs", ())

    def reaching(self, use: ast.Name) -> list[Binding]:
        """The bindings whose value `use` may have. It may list too many, and is empty if unknown."""
        bindings, runs_in = self.bindings_of(use), self.scopes.of[use].runs_in
        if not self.is_whole or len(bindings) > _MAX_BINDINGS:
            return []
        if any(self.scopes.of[one.node].runs_in is not runs_in for one in bindings):
            return bindings
        # The last plain assignment that must have run hides all that come before it.
        around = [use, *self.ancestors(use)]
        before = [one for one in bindings if self._takes_effect(one) <= self.start(use)]
        certain = [one for one in before if one.value and self._is_ahead_of(self.parent(one.node), around)]
        if not certain:
            return bindings
        last = certain[-1]
        loops = {one for one in around if isinstance(one, LOOPS)} - {*self.ancestors(last.node)}
        again = [one for one in bindings if not loops.isdisjoint(self.ancestors(one.node))]
        return [*dict.fromkeys(before[before.index(last) :] + again)]

    def _takes_effect(self, binding: Binding) -> int:
        """The offset in the text from which the variable has this value."""
        statement = self.statement(binding.node)
        is_target = (
            isinstance(statement, ast.Assign | ast.AugAssign) and self.parent(binding.node) is statement
        )
        return self.end(statement) if is_target else self.start(binding.node)

    def _is_ahead_of(self, statement: ast.AST, around: list[ast.AST]) -> bool:
        """Whether an earlier statement is in the same block as one of the nodes `around` a use."""
        parent = self.parent(statement)
        if not isinstance(statement, ast.stmt) or parent not in around:
            return False
        return around[around.index(parent) - 1] in self.block(statement)

    def type_of(self, node: ast.AST) -> str | None:
        """TEXT, TEXTS, NUMBER or TRUTH if the expression always has that type, or else None."""
        match node:
            case ast.Constant(value):
                return _OF_CONSTANT.get(type(value))
            case ast.JoinedStr():
                return TEXT
            case ast.Compare() | ast.UnaryOp(ast.Not()):
                return None if self.has_arrays else TRUTH
            case ast.UnaryOp(_, operand):
                return NUMBER if self.type_of(operand) == NUMBER else None
            case ast.BoolOp(_, values):
                return _only({self.type_of(value) for value in values})
            case ast.BinOp(left, operator, right):
                both = _only({self.type_of(left), self.type_of(right)})
                return both if both == NUMBER or (both == TEXT and isinstance(operator, ast.Add)) else None
            case ast.Subscript(whole, position) if (kind := self.type_of(whole)) in (TEXT, TEXTS):
                return kind if isinstance(position, ast.Slice) else TEXT
            case ast.Call():
                return self._type_of_call(node)
            case ast.Name():
                kind = _only({self._type_given(binding) for binding in self.reaching(node)})
                return None if kind == TEXTS and not self._is_only_read(node) else kind
        return None

    def _type_of_call(self, call: ast.Call) -> str | None:
        name = last_name(call.func)
        if self.method(call) in (*TEXT_TESTS, "startswith", "endswith") and not self.has_arrays:
            return TRUTH
        if isinstance(call.func, ast.Attribute) and self.type_of(call.func.value) == TEXT:
            return _OF_TEXT_METHOD.get(name)
        if name in ("randint", "randrange") and "random" in self.imported and not self.has_arrays:
            is_own = any(isinstance(one.node, DEFS) for one in self.scopes.bindings.get(name, ()))
            return None if is_own else NUMBER
        return _OF_BUILT_IN.get(self.built_in(call))

    def _type_given(self, binding: Binding) -> str | None:
        """The type of the value that a binding gives its variable."""
        if binding not in self._types:
            self._types[binding] = None  # For a value that depends on itself.
            self._types[binding] = self._work_out_type(binding)
        return self._types[binding]

    def _work_out_type(self, binding: Binding) -> str | None:
        target, parent = binding.node, self.parent(binding.node)
        if binding.value:
            return self.type_of(binding.value)
        match parent:
            case ast.For(iter=items) | ast.comprehension(iter=items) if parent.target is target:
                if self.built_in(items) == "range":
                    return NUMBER
                return TEXT if self.type_of(items) in (TEXT, TEXTS) else None
            case ast.Tuple() if isinstance(statement := self.parent(parent), ast.Assign):
                return TEXT if self.type_of(statement.value) in (TEXT, TEXTS) else None
        return None

    def _is_only_read(self, use: ast.Name) -> bool:
        """Whether no use of this name can change the items of its list."""
        for read in self.reads.get(use.id, ()):
            parent = self.parent(read)
            is_indexed = isinstance(parent, ast.Subscript) and isinstance(parent.ctx, ast.Load)
            is_looped = getattr(parent, "iter", None) is read
            if not (is_indexed or is_looped or self.built_in(parent) in ("len", "print")):
                return False
        return all(len(getattr(self.parent(one.node), "targets", ())) == 1 for one in self.bindings_of(use))

    def origins(self, node: ast.AST) -> list[ast.AST]:
        """The places that set the variables in an expression."""
        names = (one for one in walk(node) if isinstance(one, ast.Name))
        return [binding.node for name in names for binding in self.reaching(name)]

    def after(self, statement: ast.stmt) -> list[ast.stmt]:
        """The statements that follow this one in its block."""
        block = self.block(statement)
        return block[block.index(statement) + 1 :] if block else []


def always_leaves(statement: ast.stmt, by: tuple[type, ...]) -> bool:
    """Whether every way through a statement ends in a statement of one of these classes."""
    if isinstance(statement, ast.If):
        branches = statement.body, statement.orelse
        return all(any(always_leaves(one, by) for one in branch) for branch in branches)
    return isinstance(statement, by)


def _only(types: set[str | None]) -> str | None:
    return types.pop() if len(types) == 1 else None


def _shape(field: object) -> object:
    if isinstance(field, list):
        return tuple(map(_shape, field))
    return type(field) if isinstance(field, ast.AST) else repr(field)
