"""Compiles a program's source by the rules of the host's Python."""

import __future__

import ast
import builtins
import io
import re
import sys
import tokenize
from typing import Any

from ..requests import USER_FILES, ask_agent, frame_at

_LAZY_ANNOTATIONS = __future__.annotations.compiler_flag
_F_STRING = re.compile(rb"""[fF][rR]?['"]""")
_SINCE_3_15 = re.compile(r"unpacking cannot be used in (dict )?comprehension|\n\s*lazy\s+(import|from)\s")
_compile = builtins.compile


def adopt(version: tuple[int, int]) -> None:
    """Replace `compile`, which the guest, the importer, pytest and IPython all call."""

    def compile(  # noqa: A001
        source: Any,
        filename: Any,
        mode: str,
        flags: int = 0,
        dont_inherit: bool = False,
        *more: Any,
        **named: Any,
    ) -> Any:
        flags |= 0 if dont_inherit else frame_at(1).f_code.co_flags & _LAZY_ANNOTATIONS
        if isinstance(source, str | bytes) and str(filename).startswith((*USER_FILES, "<cell>")):
            source = _parse(source, str(filename), mode, flags, version)
            if flags & ast.PyCF_ONLY_AST:
                return source
            if version < (3, 14) and mode == "exec" and not _postpones_annotations(source, flags):
                _evaluate_annotations(source, in_function=False)
        return _compile(source, filename, mode, flags, True, *more, **named)

    if version != sys.version_info[:2]:
        compile.__module__, compile.__qualname__ = "builtins", "compile"
        vars(builtins)["compile"] = compile


def _parse(source: str | bytes, file: str, mode: str, flags: int, version: tuple[int, int]) -> Any:
    """Parse by the grammar of `version`. Syntax that only a newer host knows is reported as unsupported."""
    try:
        tree = _compile(source, file, mode, flags | ast.PyCF_ONLY_AST, True, _feature_version=version[1])
    except SyntaxError as error:
        if version >= (3, 15) and _SINCE_3_15.search(f"{error.msg}\n{error.text}"):
            ask_agent("missing newer_syntax")
        raise
    if version < (3, 12):
        _check_f_strings(source, file)
    return tree


def _check_f_strings(source: str | bytes, file: str) -> None:
    """Raise SyntaxError for an f-string that 3.11 refuses, since it reads each as a plain string first."""
    if not _F_STRING.search(source.encode(errors="replace") if isinstance(source, str) else source):
        return
    if isinstance(source, str):
        tokens = tokenize.generate_tokens(io.StringIO(source, None).readline)
    else:
        tokens = tokenize.tokenize(io.BytesIO(b"\n".join([*source.splitlines(), b""])).readline)
    quotes: list[str] = []
    for token in tokens:
        kind, text = tokenize.tok_name[token.type], token.string
        if kind == "FSTRING_END":
            quotes.pop()
        elif what := _refused(kind, text, quotes[:-1] if kind == "FSTRING_MIDDLE" else quotes):
            place = file, token.start[0], token.start[1] + 1, token.line
            raise SyntaxError(
                f"f-string: before Python 3.12, an expression part cannot include {what}", place
            )
        if kind == "FSTRING_START":
            quotes.append(text.lstrip("fFrR"))


def _refused(kind: str, text: str, around: list[str]) -> str:
    """Name what 3.11 forbids in this token, if anything, inside f-strings with the quotes `around`."""
    if any(quote in text for quote in around):
        return "the quotes around it"
    if "\n" in text and any(len(quote) == 1 for quote in around):
        return "a line break"
    if around and kind == "COMMENT":
        return "'#'"
    return "a backslash" if around and "\\" in text else ""


def _postpones_annotations(tree: ast.Module, flags: int) -> bool:
    imports = (one for one in tree.body if isinstance(one, ast.ImportFrom) and one.module == "__future__")
    return bool(flags & _LAZY_ANNOTATIONS) or any(
        a.name == "annotations" for one in imports for a in one.names
    )


def _evaluate_annotations(node: ast.AST, *, in_function: bool) -> None:
    """Add a statement for each annotation that an older Python works out where it is written."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        in_function = not isinstance(node, ast.ClassDef)
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        block = []
        for child in getattr(node, field, ()):
            _evaluate_annotations(child, in_function=in_function)
            is_generic = getattr(child, "type_params", None)  # Its annotations have a scope of their own.
            if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef) and not is_generic:
                arguments = (one for one in ast.iter_child_nodes(child.args) if isinstance(one, ast.arg))
                block += _statements(*(one.annotation for one in arguments), child.returns)
            block.append(child)
            if isinstance(child, ast.AnnAssign) and not in_function:
                block += _statements(child.annotation)
        if block:
            setattr(node, field, block)


def _statements(*annotations: ast.expr | None) -> list[ast.Expr]:
    wanted = (one for one in annotations if one and not isinstance(one, ast.Starred))
    return [ast.copy_location(ast.Expr(one), one) for one in wanted]
