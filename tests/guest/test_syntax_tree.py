"""The syntax tree and scope analysis that screening, tracing and repair share."""

import ast

import pytest

from sandtutor.guest.repair import edits
from sandtutor.guest.repair.editing import EditableSource
from sandtutor.guest.syntax_tree.tree import SyntaxTree


def parse(code):
    return SyntaxTree("main.py", ast.parse(code), code)


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ("x = 1\nx += 1\ndel x\nuse(x)", [1, 2, 3]),
        ("x: int\nuse(x)", []),
        ("import x.y\nfrom a import b as x\nclass x: ...\ndef x(): ...\nuse(x)", [1, 2, 3, 4]),
        ("try: ...\nexcept E as x: ...\nmatch a:\n case [*x]: ...\n case {**x}: use(x)", [2, 4, 5]),
        ("x = 1\ndef f(x): use(x)", [2]),
        ("x = 1\ndef f(x=use(x)): ...", [1]),
        ("x = 1\n@use(x)\ndef f(x): ...", [1]),
        ("x = 1\nclass A:\n x = 2\n use(x)", [3]),
        ("x = 1\nclass A:\n x = 2\n def f(self): use(x)", [1]),
        ("x = 1\n[use(x) for x in a]", [2]),
        ("x = 1\n[x for x in use(x)]", [1]),
        ("[x := n for n in a]\nuse(x)", [1]),
        ("def f():\n if a:\n  global x\n  x = 1\nuse(x)", [4]),
        ("x = 1\ndef f():\n x = 2\n def g():\n  global x\n  use(x)", [1]),
        ("def f():\n x = 1\n def g():\n  nonlocal x\n  x = 2\n use(x)", [2, 5]),
    ],
)
def test_a_name_leads_to_the_lines_that_bind_its_variable(code, lines):
    tree = parse(code)
    (call,) = (node for node in tree.nodes if isinstance(node, ast.Call))
    assert [binding.node.lineno for binding in tree.bindings_of(call.args[0])] == lines


def test_source_text_and_positions_agree_with_python():
    code = "größe = ['€😀', 1]\nif größe:\n    print('ä', größe[\n        0\n    ])\n"
    tree = parse(code)
    for node in (node for node in tree.nodes if isinstance(node, ast.expr)):
        assert tree.text_of(node) == ast.get_source_segment(code, node)
        assert tree.node_at((node.lineno, node.end_lineno, node.col_offset, node.end_col_offset)) is node


def test_a_tree_may_be_deeper_than_the_recursion_limit():
    innermost = expression = ast.Name("x", ast.Load())
    for _ in range(5000):
        expression = ast.UnaryOp(ast.Not(), expression)
    statement = ast.Expr(expression)
    assert SyntaxTree("main.py", ast.Module([statement], [])).statement(innermost) is statement


def test_edits_are_proposed_for_a_list_that_changes_inside_an_f_string():
    source = EditableSource("main.py", "def last(items):\n    return f'{items.pop()}'")
    assert "changed_argument" in {edit.kind for edit in edits.propose(source, [])}
