"""Turns the script that was recorded from a test file into cases, so that its inputs can be varied.

guest/judge/recording.py describes scripts. Each step becomes a `call`, and the earlier steps that involve
the same objects become its `setup`.
"""

import ast
import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sandtutor.exercises.content import Case


class ScriptCase(NamedTuple):
    """One step of a script, without an expectation.

    `with_arguments` also gives the step's lists, dicts and sets, for a function that changes them in place.
    `uses_entry` is false if it needs another module than the entry point, which `setup` then imports.
    """

    case: Case
    with_arguments: Case | None
    uses_entry: bool


class _Rewriter(ast.NodeTransformer):
    """Rewrites one step as plain Python, and notes the modules, steps and arguments that it uses."""

    def __init__(self, entry: str | None, earlier: list["_Rewriter"]) -> None:
        self._entry, self._earlier = entry, earlier
        self.uses: set[int] = set()
        self.modules: set[str] = set()
        self.given: list[ast.expr] = []
        self.methods: set[int] = set()  # Steps that only looked up a method which this one calls.
        self.tree: ast.expr = ast.Constant(None)

    @functools.cached_property
    def text(self) -> str:
        return ast.unparse(self.tree)

    @functools.cached_property
    def variable(self) -> str:
        """A name for the step's value, such as `card1` for a Card."""
        made = re.match(r"(?:\w+\.)*([A-Z]\w*)\(", self.text)
        return f"{made[1].lower() if made else 'value'}{self._earlier.index(self) + 1}"

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        match node.value:
            case ast.Call(ast.Name("_module"), [ast.Constant(name)]) if name == self._entry:
                return ast.Name(node.attr)
        return self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        match node:
            case ast.Subscript(ast.Name("_"), ast.Constant(int(step))):
                self.uses.add(step)
                return ast.Name(self._earlier[step].variable)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(ast.Name("_module"), [ast.Constant(str(name))]):
                self.modules.add(name)
                return ast.Name(name)
            case ast.Call(ast.Attribute(target, "__str__" | "__repr__" | "__len__" as special), []):
                return ast.Call(ast.Name(special.strip("_")), [self.visit(target)], [])
            case ast.Call(ast.Name("_given"), [argument]):
                self.given.append(argument)
                return argument
            case ast.Call(ast.Subscript(ast.Name("_"), ast.Constant(int(step)))):
                if isinstance((method := self._earlier[step]).tree, ast.Attribute):
                    node.func = ast.Name(method.text)
                    self.uses |= method.uses
                    self.modules |= method.modules
                    self.methods.add(step)
        return self.generic_visit(node)


def cases_of(script: Sequence[str], entry: str) -> Iterator[ScriptCase]:
    """A case for each step of the script. `entry` is the name of the entry module."""
    uses_entry = set(re.findall(r"_module\('([\w.]+)'\)", "".join(script))) <= {entry}
    steps: list[_Rewriter] = []
    try:
        for text in script:
            steps.append(step := _Rewriter(entry if uses_entry else None, steps))
            step.tree = step.visit(ast.parse(text, mode="eval").body)
    except (SyntaxError, ValueError, IndexError, RecursionError, MemoryError):
        return
    lookups = {number for step in steps for number in step.methods}
    for number, step in enumerate(steps):
        if number in lookups or isinstance(step.tree, ast.Name):
            continue
        before = [at for at in _related(steps, number) if at not in lookups]
        involved = [step, *(steps[at] for at in before)]
        lines = [f"import {name}" for name in sorted({name for one in involved for name in one.modules})]
        used = {at for one in involved for at in one.uses}
        lines += [f"{steps[at].variable} = " * (at in used) + steps[at].text for at in before]
        case = Case(number=0, name="", setup="\n".join(lines), call=step.text)
        yield ScriptCase(case, _with_arguments(step, lines), uses_entry)


def _related(steps: list[_Rewriter], number: int) -> list[int]:
    """The earlier steps that made an object which this step needs, or that may have changed one."""
    needed, count = set(steps[number].uses), 0
    while count < len(needed):
        count = len(needed)
        for at, step in enumerate(steps[:number]):
            if at in needed or (step.uses & needed and isinstance(step.tree, ast.Call)):
                needed |= {at, *step.uses}
    return sorted(needed)


def _with_arguments(step: _Rewriter, setup: list[str]) -> Case | None:
    if len(step.given) != 1:
        return None
    call, given = step.text, ast.unparse(step.given[0])
    call = f"({call.replace(given, 'items', 1)}, items)"
    return Case(number=0, name="", setup="\n".join([*setup, f"items = {given}"]), call=call)
