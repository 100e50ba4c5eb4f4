"""Lists what a learner's program is made of, in the form of edits."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from . import queries
from .editing import Edit, EditableSource, Function, Loop
from .guided import kinds


def parts(source: EditableSource) -> Iterator[Edit]:
    """Yield an edit that takes out each "statement", "loop" or "recursion", which is its kind.

    If a repaired program passes without a part, then it does not need that part. Each statement also gets an
    edit with no patches, whose kind describes a rewrite of the whole of it. The placeholder in an unwritten
    function is none of the learner's work, so it is left out.
    """
    for node in queries.steps(node for node in source.editable if isinstance(node, ast.stmt)):
        if isinstance(outer := source.parent(node), Function) and queries.is_unwritten(outer):
            continue
        if isinstance(node, Loop):
            yield _without_loop(source, node)
        else:
            patch = source.replace(node.test, " False") if isinstance(node, ast.If) else source.remove([node])
            yield source.edit("statement", node, 0, patch)
        kind, place, name = kinds.of_statement(source, node, node)
        yield source.edit(kind, place, 0, name=name)._replace(is_guided=True)
    for function in (node for node in source.editable if isinstance(node, Function)):
        if queries.calls_of_itself(function):
            # A local variable of the function's own name makes each call of itself fail.
            patch = source.insert_before(function.body[0], f"{function.name} = None")
            yield source.edit("recursion", function, 0, patch)


def _without_loop(source: EditableSource, loop: Loop) -> Edit:
    """Turn a loop off, which leaves room for lines that a repair adds to it.

    The edit's `name` is a variable that the loop fills and the function returns, if there is one.
    """
    colon = source.text.index(":", source.end(loop.iter if isinstance(loop, ast.For) else loop.test))
    values = (one.value for one in queries.find(source.function_around(loop), ast.Return))
    returned = (value.id for value in values if isinstance(value, ast.Name))
    filled = next((name for name in returned if queries.first_change(loop, name)), "")
    return source.edit("loop", loop, 0, (source.start(loop), colon, "while False"), name=filled)
