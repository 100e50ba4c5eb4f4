"""The wording for the problems of indentation and block structure that `blocks.py` finds."""

from sandtutor.tutor.causes.syntax.problems import Wording

NOT_INDENTED = Wording(
    "missing_indent",
    "Python expected {where} to be indented.",
    "The `{word}` on line {other} opens a block, so the lines that belong to it start further to the right.",
    "Python sees which lines belong together from where they start.",
    "Each line of the block starts four spaces further in than `{word}`. A comment does not count as one.",
    "Which lines belong to the `{word}` on line {other}?",
)
EMPTY = Wording(
    "missing_indent",
    "Python expected an indented line before {where}.",
    "The `{word}` on line {other} opens a block, but no code is indented under it.",
    "A block cannot be empty, and a comment does not count.",
    "Its lines start further in than `{word}`. If there is nothing to do yet, look up `pass`.",
    "What should happen inside the `{word}` on line {other}?",
)
NO_BODY = EMPTY._replace(
    headline="Python expected an indented line after {where}.",
    explanation="The `{word}` there opens a block, but the file ends before any code in it.",
    question="What should happen inside this `{word}`?",
)
TABS = Wording(
    "tabs_and_spaces",
    "The indentation on {where} mixes tabs and spaces.",
    "It starts with {mine}, and line {other} with {theirs}. They can look alike, but Python cannot tell how "
    "wide a tab is meant to be.",
    "Have your editor show whitespace.",
    "Keep to spaces in the whole file. Most editors can convert the indentation for you.",
    "Was this line typed or pasted in a different way from line {other}?",
)
TOO_FAR = Wording(
    "wrong_indent",
    "The indentation on {where} does not line up.",
    "It has {mine} in front, and line {other} has {theirs}. The lines of one block all start in the same "
    "column, and only a colon opens a new block.",
    "Compare where this line starts with the lines above it.",
    "Either this line is too far in, or line {other} is not far enough.",
    "Which block should this line belong to?",
)
INDENTED_START = TOO_FAR._replace(
    explanation="It has {mine} in front, but it is the first code in the file, which starts in the first "
    "column.",
    hint1="Spaces at the start of a line mean something to Python.",
    hint2="No block is open yet. If all the lines are pushed in alike, move them left together.",
)
BETWEEN = TOO_FAR._replace(
    explanation="It has {mine} in front. The block above has {theirs}, and the one around that has {outer}. "
    "A line has to start in the same column as the block that it belongs to.",
    hint2="Choose one of those two blocks, and match its indentation exactly.",
)
MISALIGNED = Wording(
    "misaligned_branch",
    "The {it} on {where} does not line up with its `{partner}`.",
    "It has {mine} in front, and the last `{partner}`, on line {other}, has {theirs}. Python pairs them by "
    "their column.",
    "Run your finger straight up from {it}, and see what it meets.",
    "{it} starts in the same column as its `{partner}`, and only the lines under each go further in.",
    "Which `{partner}` does this {it} belong to?",
)
CUT_OFF = Wording(
    "detached_branch",
    "The {it} on {where} is cut off from its `{partner}`.",
    "Line {between} starts in the same column as the `{partner}` on line {other}, and so ends it before {it} "
    "is reached.",
    "Run your finger straight up from {it}, and see what it meets first.",
    "All that stands between `{partner}` and its {it} has to be indented. Anything else goes below them "
    "both.",
    "Should line {between} be part of the `{partner}`, or come after the whole of it?",
)
AFTER_ELSE = Wording(
    "branch_after_else",
    "The {it} on {where} comes after the last branch.",
    "The `{word}` on line {other} closes its statement, so no further branch can follow it.",
    "Look at the order of the branches.",
    "There is one `{word}` at most, and it comes last. Every branch before it has a test of its own.",
    "When should this branch run, and when the one on line {other}?",
)
NO_PARTNER = Wording(
    "branch_without_start",
    "The {it} on {where} has no `{partner}` to belong to.",
    "{it} carries on a statement that starts with `{partner}`, and there is none just above it.",
    "Run your finger straight up from {it}, and see what it meets.",
    "The first branch always starts with `{partner}`, in the same column.",
    "What is this {it} the alternative to?",
)
LONE_TRY = Wording(
    "try_without_except",
    "The `try` on {where} has no `except`.",
    "`try` marks code that might fail, and has to be followed by what to do then. Its block ends without "
    "that.",
    "Run your finger straight down from `try`, and see what it meets first.",
    "The next line in that column has to start with `except` or `finally`. All before it is indented.",
    "What should happen if the code in this `try` fails?",
)
OUTSIDE_FUNCTION = Wording(
    "return_outside_function",
    "The {it} on {where} is not inside a function.",
    "{it} hands a value back to whatever called a function. Only the lines indented under a `def` are in "
    "one.",
    "Python sees where a function ends from the indentation.",
    "If it belongs to a function above, it is too far left, or a line before it is. To show a value, use "
    "`print`.",
    "Which function should this {it} belong to?",
)
OUTSIDE_LOOP = Wording(
    "break_outside_loop",
    "The {it} on {where} is not inside a loop.",
    "{it} works only on a `for` or `while` that it is indented under, in the same function. An `if` is no "
    "loop.",
    "Python sees where a loop ends from the indentation.",
    "If it belongs to a loop above, it is too far left. Leaving a function or the program takes another "
    "word.",
    "Which loop should this {it} act on?",
)


def describe(indent: str) -> str:
    """An indentation in words, such as "1 tab and 2 spaces"."""
    counts = ((indent.count("\t"), "tab"), (indent.count(" "), "space"))
    parts = (f"{count} {name}{'s' * (count > 1)}" for count, name in counts if count)
    return " and ".join(parts) or "no spaces"
