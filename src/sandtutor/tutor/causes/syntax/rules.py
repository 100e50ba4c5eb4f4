"""The syntax rules in the order in which they are tried, and the choice of which problem to report."""

from collections.abc import Callable, Iterator

from sandtutor.tutor.causes.syntax import (
    adjacent,
    arguments,
    assignments,
    brackets,
    characters,
    foreign,
    headers,
    keywords,
    operators,
    pasted,
    quotes,
)
from sandtutor.tutor.causes.syntax.blocks import Blocks
from sandtutor.tutor.causes.syntax.lines import LogicalLine, Statement, TokenizedSource
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem

# The order matters. A problem that an early rule finds would make the line look wrong to later rules too,
# and those may rely on its absence: after `brackets.unbalanced`, every quote and bracket has its partner.
_RULES: tuple[Callable[[Statement], SyntaxProblem | None], ...] = (
    pasted.by_pattern,
    pasted.line_numbers,
    foreign.comment,
    foreign.whole_program,
    keywords.used_as_name,
    foreign.first_word,
    keywords.print_statement,
    keywords.misspelt,
    pasted.plain_words,
    quotes.curly,
    quotes.ended_early,
    quotes.unclosed,
    characters.inside_text,
    adjacent.bare_text,
    characters.stray,
    foreign.braces,
    brackets.unbalanced,
    foreign.block_word,
    headers.missing_def,
    operators.foreign,
    assignments.bad_name,
    characters.leading_zero,
    headers.definition,
    headers.condition,
    headers.for_loop,
    operators.missing_value,
    headers.colon,
    keywords.out_of_order,
    adjacent.side_by_side,
    assignments.bad_target,
    arguments.in_brackets,
    headers.stray_colon,
    keywords.comma_in_except,
)


def problems(
    source: TokenizedSource, last_line: int | None = None
) -> Iterator[tuple[LogicalLine, SyntaxProblem]]:
    """Every problem up to `last_line`, in the file's order. Those after a certain one may be spurious."""
    blocks = Blocks()
    for line in source.lines:
        if last_line and line.first.line > last_line:
            return
        for rule in _RULES:
            for statement in line.statements:
                if problem := rule(statement):
                    yield line, problem
        for problem in blocks.add(line):
            yield line, problem
    if source.is_whole and source.lines:
        for problem in blocks.end():
            yield source.lines[-1], problem


def first_problem(source: TokenizedSource, blamed: int | None) -> SyntaxProblem | None:
    """The problem that made Python reject the file, given the line that Python `blamed`.

    Python notices a problem on its line or further down, so one below that line is not what stopped it.
    """
    doubtful = None
    for line, problem in problems(source, blamed):
        if problem.certainty == "always":
            return problem
        if not doubtful and blamed and blamed <= line.last.line + line.last.text.count("\n"):
            doubtful = problem
    return doubtful
