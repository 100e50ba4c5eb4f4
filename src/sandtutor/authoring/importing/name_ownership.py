"""Decides which names a test cell takes from the learner's notebook, and which it must define itself.

A learner who could supply `np`, or the teacher's `check` function, would decide their own grade. Only the
teacher's notebook is parsed here.
"""

import ast
import builtins
import re
import symtable
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from IPython.core.inputtransformer2 import TransformerManager

from sandtutor.authoring.importing.assignment import Assignment
from sandtutor.notebook.reading import metadata_of

_WRAPS_CODE = re.compile(r"\A\s*%%(time|capture|prun)\b.*|(?<![^\s=])%time +")
_IMMUTABLE = (ast.Constant, ast.Tuple, ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop, ast.Load)


class NameOwnership(NamedTuple):
    """The names that the test cells use, by who supplies them."""

    learners: list[str]  # Globals that are read from the learner's notebook.
    read_by_answers: list[str]  # Those of them that a function of the solution reads.
    tests: list[str]  # Only test cells define these.
    imports: dict[str, str]  # The tests run this import for the name. "*" has the star imports.
    definitions: dict[str, str]  # The tests run this code of the teacher's for the name.


def find(assignment: Assignment) -> NameOwnership:
    """Classify the names by analysing the solution's and the tests' top-level statements."""
    unchanged = {cell.source for cell in assignment.starter}
    given = {ast.dump(statement) for source in unchanged for statement in _statements(source)}
    imports: dict[str, str] = {}
    definitions: dict[str, str] = {}
    constants, bound, stars = {}, [], []
    used: set[str] = set()
    read_by_answers: set[str] = set()
    for cell in assignment.solution:
        metadata = metadata_of(cell, "nbgrader")
        if cell.cell_type != "code" or (metadata.get("grade") and not metadata.get("solution")):
            continue
        for statement in _statements(cell.source):
            assigned, read = _globals_of(statement)
            # `from statistics import mean` may be the very answer.
            is_answer = isinstance(statement, ast.ImportFrom) and ast.dump(statement) not in given
            if isinstance(statement, ast.Import | ast.ImportFrom) and not (is_answer and assigned):
                imports |= _imports(statement)
                stars += [ast.unparse(statement)] * (statement.names[0].name == "*")
                continue
            if isinstance(statement, ast.Try | ast.If) and (nested := _nested_imports(statement)):
                imports |= dict.fromkeys(nested, ast.unparse(statement))
                assigned = [name for name in assigned if name not in nested]
            bound += assigned
            used |= read
            if any(isinstance(node, ast.FunctionDef | ast.Lambda) for node in ast.walk(statement)):
                read_by_answers |= read
            if len(assigned) != 1:
                continue
            if isinstance(statement, ast.FunctionDef) and not statement.decorator_list:
                definitions |= {assigned[0]: ast.unparse(statement)} if cell.source in unchanged else {}
            elif isinstance(statement, ast.Assign) and metadata.get("locked"):
                constants[assigned[0]] = statement, read
    imports = {name: code for name, code in imports.items() if name not in bound}
    # A value is the same on both sides if it cannot change, or if nothing else in the notebook touches it.
    for name, (statement, read) in constants.items():
        is_independent = name not in used and read <= imports.keys() | vars(builtins).keys()
        if is_independent or all(isinstance(node, _IMMUTABLE) for node in ast.walk(statement.value)):
            definitions[name] = ast.unparse(statement)
    definitions = {name: code for name, code in definitions.items() if bound.count(name) == 1}
    # After `import *`, a name that is only read is likely to come from there.
    learners = {*bound, *(() if stars else used - vars(builtins).keys() - imports.keys())}
    steps = [step for cell in assignment.cells for step in cell.steps]
    tests = {name for step in steps for statement in _statements(step) for name in _globals_of(statement)[0]}
    wanted = _words_reached(steps, definitions)
    return NameOwnership(
        sorted(learners & wanted),
        sorted(learners & wanted & read_by_answers),
        sorted(tests - learners),
        {name: code for name, code in imports.items() if name in wanted}
        | ({"*": "\n".join(stars)} if stars else {}),
        {name: code for name, code in definitions.items() if name in wanted},
    )


def imported_modules(cells: Iterable[str]) -> set[str]:
    """The top-level packages that these cells need. An import inside `try` is optional, and left out."""
    found = set()
    for statement in (statement for cell in cells for statement in _statements(cell)):
        for node in [] if isinstance(statement, ast.Try) else ast.walk(statement):
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                found.add(node.module)
    return {name.partition(".")[0] for name in found}


def _statements(cell: str) -> list[ast.stmt]:
    """Parse a cell, with its magics as Python. A broken one gives none: `exercise verify` reports it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            python = TransformerManager().transform_cell(_WRAPS_CODE.sub("", cell))  # type: ignore[no-untyped-call]
            return ast.parse(python).body
    except (SyntaxError, ValueError, MemoryError, RuntimeError):
        return []


def _imports(statement: ast.Import | ast.ImportFrom) -> dict[str, str]:
    """For each name that the statement binds, an import statement that binds only that name."""
    start = "import" if isinstance(statement, ast.Import) else f"from {statement.module} import"
    return {
        alias.asname or alias.name.partition(".")[0]: f"{start} {ast.unparse(alias)}"
        for alias in statement.names
        if alias.name != "*"
    }


def _nested_imports(statement: ast.Try | ast.If) -> set[str]:
    """The names that a `try` or `if` imports, if it does nothing but choose between imports."""
    inner = [node for node in ast.walk(statement) if isinstance(node, ast.stmt) and node is not statement]
    if not all(isinstance(node, ast.Import | ast.ImportFrom | ast.Pass) for node in inner):
        return set()
    return {
        name for node in inner if isinstance(node, ast.Import | ast.ImportFrom) for name in _imports(node)
    }


def _globals_of(statement: ast.stmt) -> tuple[list[str], set[str]]:
    """The global names that the statement assigns, and those that it reads."""
    try:
        with warnings.catch_warnings(action="ignore"):
            symbols = list(_global_symbols(symtable.symtable(ast.unparse(statement), "<cell>", "exec")))
    except (SyntaxError, RecursionError):
        return [], set()
    assigned = {one.get_name() for one in symbols if one.is_assigned() or one.is_imported()}
    return sorted(assigned), {one.get_name() for one in symbols if one.is_referenced()}


def _global_symbols(table: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    yield from (symbol for symbol in table.get_symbols() if symbol.is_global())
    for child in table.get_children():
        yield from _global_symbols(child)


def _words_reached(tests: list[str], functions: dict[str, str]) -> set[str]:
    """Every word in the tests, and in the teacher's definitions that they use, directly or not."""
    words: set[str] = set()
    for code in tests:
        new = set(re.findall(r"\w+", code)) - words
        words |= new
        tests += [functions[name] for name in new if name in functions]
    return words
