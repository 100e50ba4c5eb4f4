"""Makes more inputs like those of the visible cases.

The parts of a case that can vary are its slots: the literal arguments of each call, the typed input, the
command line and each data file. Slots with the same role in all the cases share a shape (see `shapes`).
The expected values of the new cases are stale; `reference` replaces them with the solution's.
"""

import ast
import contextlib
import itertools
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from sandtutor.exercises.content import Case
from sandtutor.tutor.experiments import probes
from sandtutor.tutor.experiments.shapes import Chance, Constants, Record, Shape
from sandtutor.tutor.experiments.text_shapes import Lines, number_or_text

_PER_FUNCTION, _MIN_PER_FUNCTION, _IN_ALL = 150, 50, 600
_MAX_CASES, _MAX_FUNCTIONS = 100, 20
_MAX_SOURCE, _MAX_INPUT = 5000, 600
_MAX_CHANGES, _DRAWS_PER_CASE = 150, 40
_DEFINED = re.compile(r"\b(?:def|class)\s+(\w+)|^(\w+) *=", re.MULTILINE)
_Role = tuple[object, ...]


def subject(case: Case) -> str:
    """The name of the function that a case is about, as in `Probe.subject`."""
    return "".join(probes.names_called(case.call or "")[-1:])


def input_text(case: Case) -> str:
    return " ".join([case.setup, case.call or "", case.stdin, *case.args, *case.inputs.values()])


def size(case: Case) -> tuple[int, int]:
    """A sort key that puts first the input that is easiest to follow by hand."""
    text = input_text(case)
    return len(text), sum(map(int, re.findall(r"[0-9]{1,9}", text)))


def identity(case: Case) -> tuple[object, ...]:
    """A key that is equal for cases with the same input, however their code is spaced or quoted."""
    code = [case.setup, case.call or ""]
    with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        code = [ast.unparse(_parse(one)) for one in code]
    return *code, case.stdin.rstrip("\n"), case.args, tuple(sorted(case.inputs.items()))


def _parse(source: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source.strip())


class _Template:
    """A case, taken apart into slots. `roles` and `values` have an item for each slot."""

    def __init__(self, case: Case, defined: set[str], provided: Mapping[str, bytes]) -> None:
        self.case = case
        self.roles: list[_Role] = []
        self.values: list[Any] = []
        self._trees = _parse(case.setup), _parse(case.call or "")
        self._holes: list[list[ast.Name]] = []
        named = {*case.args, *case.stdin.splitlines()}
        nodes = [node for tree in self._trees for node in ast.walk(tree)]
        named |= {node.value for node in nodes if isinstance(node, ast.Constant) and type(node.value) is str}
        self._names = {*case.inputs, *provided, *case.outputs}
        self._find_literals(nodes, defined)
        self._files = dict(case.inputs)
        for name in sorted(named & provided.keys() - case.inputs.keys()):
            with contextlib.suppress(UnicodeDecodeError):
                self._files[name] = provided[name][:_MAX_SOURCE].decode().replace("\r\n", "\n")
        self._files = {
            name: text for name, text in self._files.items() if not name.endswith((".py", ".json"))
        }
        self.replaces_provided = bool(self._files.keys() - case.inputs.keys())
        for place, (name, text) in enumerate(self._files.items()):
            self._add(("file", subject(case), place if name in named else name), text)
        self._has_stdin = bool(case.stdin) and not self._names & set(case.stdin.splitlines())
        if self._has_stdin:
            self._add(("typed", subject(case)), case.stdin)
        self._args = [
            at for at, arg in enumerate(case.args) if arg not in self._names and not _is_option(arg)
        ]
        if self._args:
            layout = tuple(None if at in self._args else arg for at, arg in enumerate(case.args))
            self._add(("args", layout), tuple(number_or_text(case.args[at]) for at in self._args))

    def _add(self, role: _Role, value: Any) -> None:
        self.roles.append(role)
        self.values.append(value)

    def _find_literals(self, nodes: list[ast.AST], defined: set[str]) -> None:
        """Make a slot of each call's literal arguments, and replace them in the trees with placeholders.

        A variable that `setup` gives a literal counts as an argument of the first call that gets it.
        """
        assigned = {
            node.targets[0].id: node
            for node in nodes
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
        }
        for call in (node for node in nodes if isinstance(node, ast.Call)):
            name = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
            if name not in defined:
                continue
            found: dict[object, tuple[ast.Name, Any]] = {}
            keywords = sorted(call.keywords, key=lambda one: one.arg or "")
            for at, given in enumerate([*call.args, *keywords]):
                holder: Any = given if isinstance(given, ast.keyword) else None
                node = holder.value if holder else given
                holder = assigned.get(getattr(node, "id", ""), holder)
                try:
                    value = ast.literal_eval(holder.value if holder else node)
                except (ValueError, TypeError, OverflowError):
                    continue
                if type(value) is str and value in self._names:
                    continue
                hole = ast.Name("")
                if holder:
                    holder.value = hole
                else:
                    call.args[at] = hole
                found[getattr(given, "arg", at)] = hole, value
            if found:
                self._holes.append([hole for hole, _ in found.values()])
                self._add(("call", name, *found), tuple(value for _, value in found.values()))

    def filled(self, values: Sequence[Any]) -> Case:
        """The case with these values in its slots."""
        rest = iter(values)
        for holes in self._holes:
            for hole, value in zip(holes, next(rest), strict=True):
                hole.id = _literal(value)
        inputs = self.case.inputs | {name: next(rest) for name in self._files}
        stdin = next(rest) if self._has_stdin else self.case.stdin
        args = dict(enumerate(self.case.args)) | dict(zip(self._args, map(str, next(rest, ())), strict=True))
        setup, call = (tree.body and ast.unparse(tree) for tree in self._trees)
        return replace(
            self.case,
            setup=setup or "",
            call=call or None,
            stdin=stdin,
            inputs=inputs,
            args=(*args.values(),),
        )


def _is_option(arg: str) -> bool:
    return arg.startswith("-") and type(number_or_text(arg)) is str


def _literal(value: Any) -> str:
    """The value's `repr`, with a set's items in an order that is the same in every process."""
    if type(value) is set and value:
        return f"{{{', '.join(sorted(map(repr, value)))}}}"
    return repr(value)


class InputGenerator:
    """Makes inputs from an exercise's visible `cases`, always the same ones.

    `source` is the solution, whose constants are likely boundaries. Only calls of what it defines are varied.
    """

    def __init__(self, cases: Sequence[Case], source: str, provided: Mapping[str, bytes] = {}) -> None:
        self._defined = {first or second for first, second in _DEFINED.findall(source)}
        self._provided = provided
        self._known = {identity(case) for case in cases[:_MAX_CASES]}
        self._templates = [one for case in cases[:_MAX_CASES] if (one := self._template(case))]
        samples: dict[_Role, list[Any]] = {}
        for template in self._templates:
            for role, value in zip(template.roles, template.values, strict=True):
                samples.setdefault(role, []).append(value)
        constants = Constants.of(source)
        self._shapes: dict[_Role, Shape] = {
            role: Record(values, constants)
            if role[0] in ("call", "args")
            else Lines(values, constants, is_typed=role[0] == "typed")
            for role, values in samples.items()
        }

    def _template(self, case: Case) -> _Template | None:
        if len(case.setup) + len(case.call or "") > _MAX_SOURCE:
            return None
        try:
            template = _Template(case, self._defined, self._provided)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None
        return template if template.roles and _depth(template.values) < 8 else None

    def cases(self) -> list[Case]:
        """New cases for each function: small changes of the visible ones, in turn with random ones."""
        groups: dict[str, list[_Template]] = {}
        for template in self._templates:
            groups.setdefault(subject(template.case), []).append(template)
        count = max(min(_IN_ALL // max(len(groups), 1), _PER_FUNCTION), _MIN_PER_FUNCTION)
        found: list[Case] = []
        for group in itertools.islice(groups.values(), _MAX_FUNCTIONS):
            # A provided file keeps its contents if some case shows how to pass another file.
            templates = [one for one in group if not one.replaces_provided] or group
            found += itertools.islice(self._distinct(self._propose(templates, count)), count)
        return found

    def _propose(self, templates: list[_Template], count: int) -> Iterator[tuple[_Template, list[Any]]]:
        chance = Chance(0)
        near = [(one, values) for one in templates[:12] for values in self._changes(one)]
        chance.shuffle(near)
        fitting = (pair for pair in near if self._fits(*pair))
        for turn in range(2 * count):
            yield from itertools.islice(fitting, turn % 2)
            if chance.draws > _DRAWS_PER_CASE * count:
                continue
            template = chance.choice(templates)
            chance.start_input()
            values = [self._shapes[role].draw(chance) for role in template.roles]
            if self._fits(template, values):
                yield template, values

    def _distinct(self, proposed: Iterator[tuple[_Template, list[Any]]]) -> Iterator[Case]:
        seen = set(self._known)
        tried = set()  # Filling a template in is slow, and most proposals repeat an earlier one.
        for template, values in proposed:
            if (proposal := (template, repr(values))) in tried:
                continue
            tried.add(proposal)
            case = template.filled(values)
            key = (
                case.setup,
                case.call or "",
                case.stdin.rstrip("\n"),
                case.args,
                (*sorted(case.inputs.items()),),
            )
            if key not in seen and size(case)[0] <= _MAX_INPUT:
                seen.add(key)
                yield case

    def _fits(self, template: _Template, values: list[Any]) -> bool:
        return all(self._shapes[role].fits(value) for role, value in zip(template.roles, values, strict=True))

    def _changes(self, template: _Template) -> Iterator[list[Any]]:
        values = template.values
        for at, role in enumerate(template.roles):
            for other in itertools.islice(self._shapes[role].changes(values[at]), _MAX_CHANGES):
                yield [*values[:at], other, *values[at + 1 :]]

    def data_in(self, case: Case) -> frozenset[str]:
        """The values that a case passes in, without the names of functions and files, or their order."""
        template = self._template(case)
        return frozenset(
            repr(value.split() if isinstance(value, str) else sorted(map(_literal, value)))
            for value in (template.values if template else ())
        )

    def nearby(self, case: Case) -> list[Case]:
        """Inputs that are one change away from a generated one."""
        template = self._template(case)
        if not template or not all(role in self._shapes for role in template.roles):
            return []
        if not self._fits(template, template.values):
            return []
        near = ((template, values) for values in self._changes(template) if self._fits(template, values))
        return list(self._distinct(near))


def _depth(value: Any) -> int:
    if isinstance(value, list | tuple | set | dict):
        return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)
    return 0
