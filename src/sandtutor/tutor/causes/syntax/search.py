"""Which rules are tried, and which of several slips is the one to speak of."""

from collections.abc import Callable, Iterator

from sandtutor.tutor.causes.syntax import (
    arguments,
    assignments,
    brackets,
    characters,
    foreign,
    headers,
    keywords,
    neighbours,
    operators,
    pasted,
    quotes,
)
from sandtutor.tutor.causes.syntax.blocks import Blocks
from sandtutor.tutor.causes.syntax.lines import LogicalLine, Statement, TokenizedSource
from sandtutor.tutor.causes.syntax.slips import Slip

# A slip early in this order makes the same line look wrong to the rules after it, which may rely on
# its absence: past `brackets.unbalanced`, every quote and bracket has its partner.
_IN_ORDER: tuple[Callable[[Statement], Slip | None], ...] = (
    pasted.by_shape,
    pasted.line_numbers,
    foreign.comment,
    foreign.whole_program,
    keywords.used_as_name,
    foreign.first_word,
    keywords.print_statement,
    keywords.nearly,
    pasted.plain_words,
    quotes.curly,
    quotes.ended_early,
    quotes.unclosed,
    characters.inside_text,
    neighbours.bare_text,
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
    neighbours.side_by_side,
    assignments.bad_target,
    arguments.in_brackets,
    headers.stray_colon,
    keywords.comma_in_except,
)


def slips(source: TokenizedSource, last_line: int | None = None) -> Iterator[tuple[LogicalLine, Slip]]:
    """In the order of the file. Once one `always` counts, what follows it means little."""
    blocks = Blocks()
    for line in source.lines:
        if last_line and line.first.line > last_line:
            return
        for rule in _IN_ORDER:
            for statement in line.statements:
                if slip := rule(statement):
                    yield line, slip
        for slip in blocks.add(line):
            yield line, slip
    if source.is_whole and source.lines:
        for slip in blocks.end():
            yield source.lines[-1], slip


def first_slip(source: TokenizedSource, blamed: int | None) -> Slip | None:
    """Python notices a slip on its line or further down, so one below `blamed` is not what stopped it."""
    doubtful = None
    for line, slip in slips(source, blamed):
        if slip.weight == "always":
            return slip
        if not doubtful and blamed and blamed <= line.last.line + line.last.text.count("\n"):
            doubtful = slip
    return doubtful
