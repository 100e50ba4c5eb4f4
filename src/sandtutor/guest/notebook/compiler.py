"""Makes IPython compile each cell as a part of the notebook's file, so that line numbers match that file."""

from __future__ import annotations

import ast
from types import CodeType
from typing import Any, NamedTuple


class CellOrigin(NamedTuple):
    """Where a piece of code starts. All of `pinned` code, such as a magic's argument, is on that one line."""

    path: str
    line: int
    pinned: bool = False

    def below(self, lines: int) -> CellOrigin:
        return self if self.pinned else self._replace(line=self.line + lines)

    def of_code(self, text: str) -> CellOrigin:
        """Where the code in `text` starts, once IPython has dropped the blank lines before it."""
        return self.below(text.count("\n", 0, len(text) - len(text.lstrip())))


def parse(source: str, origin: CellOrigin, flags: int = 0) -> ast.Module:
    """Parse a piece of code, with the line numbers that it has in the file."""
    try:
        # Under the file's name, Python would look there for the line of an error.
        tree: ast.Module = compile(source, "<cell>", "exec", flags | ast.PyCF_ONLY_AST, dont_inherit=True)
    except SyntaxError as error:
        last = source.rstrip("\n").count("\n") + 1
        error.filename = origin.path
        error.lineno, error.end_lineno = (
            origin.below(max(min(line or 1, last), 1) - 1).line for line in (error.lineno, error.end_lineno)
        )
        raise
    return _pin(tree, origin.line) if origin.pinned else ast.increment_lineno(tree, origin.line - 1)


def _pin(tree: Any, line: int) -> Any:
    for node in ast.walk(tree):
        if "lineno" in node._attributes:
            vars(node).update(lineno=line, end_lineno=line, col_offset=-1, end_col_offset=-1)
    return tree


class Compiler:
    """Replaces the IPython shell's compiler. Set `origin` before compiling each piece of code."""

    def __init__(self, usual: Any) -> None:
        self.origin = CellOrigin("", 1)
        self._usual = usual

    def __getattr__(self, name: str) -> Any:
        return getattr(self._usual, name)

    def cache(self, *_args: object, **_options: object) -> str:
        return self.origin.path

    def ast_parse(self, source: str, *_args: object, **_options: object) -> ast.Module:
        return parse(source, self.origin, self._usual.flags)

    def __call__(self, source: Any, file: str, mode: str, **options: Any) -> CodeType:
        if self.origin.pinned and isinstance(source, ast.AST):
            _pin(source, self.origin.line)  # %timeit has put code of its own around the learner's.
        code: CodeType = self._usual(source, self.origin.path, mode, **options)
        if file != "<magic-timeit>":
            return code
        # Or feedback would speak of the function that %timeit wraps the code in.
        parts = (
            one.replace(co_name="<module>") if isinstance(one, CodeType) else one for one in code.co_consts
        )
        return code.replace(co_consts=tuple(parts))


def keep_line_count(transformer: Any) -> None:
    """Pad a magic that IPython joins from several lines, so that the lines below keep their numbers."""
    usual = transformer.do_one_token_transform

    def transform(lines: list[str]) -> tuple[bool, list[str]]:
        changed, new = usual(lines)
        if lost := len(lines) - len(new):
            at = next(at for at, pair in enumerate(zip(lines, new, strict=False)) if pair[0] != pair[1])
            new[at + 1 : at + 1] = ["\n"] * lost
        return changed, new

    transformer.do_one_token_transform = transform
