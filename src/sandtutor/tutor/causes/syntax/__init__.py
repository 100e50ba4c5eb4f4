"""Explains source that Python could not read: a syntax error, or a file that is not Python source at all.

To add a cause for a syntax error:

1. In the file for its subject, add a `Wording`, and a function from Statement to `SyntaxProblem | None`
   that returns `THE_WORDING.at(token)` if it fits. `characters.leading_zero` is a short example.
2. List the function in `rules.py`, where the order matters.
3. Add a program and its corrected form to CAUSES in tests/tutor/test_syntax.py.

Python's messages, and the lines that they blame, change from version to version, so the rules read the source
itself. They use our own scanner (`tokens.py`, then `lines.py`), because Python's parser can spend gigabytes
on a hostile file.
"""

from sandtutor.submission import Unreadable
from sandtutor.tutor.causes import audiences
from sandtutor.tutor.causes.audiences import ByAudience, for_audience
from sandtutor.tutor.causes.wording import make_feedback
from sandtutor.tutor.evidence import Evidence
from sandtutor.tutor.feedback import Feedback

# The headline, the explanation, the hints and the question.
_UNREADABLE: dict[Unreadable, tuple[str, str | ByAudience, tuple[str, str, str], str]] = {
    "binary": (
        "{file} is not a text file.",
        "A Python program is plain text. This looks like something else, such as a Word document, a picture "
        "or a zip. Save your code from a code editor, with a name that ends in .py.",
        (
            "Changing a file's name does not change what is in it.",
            "A code editor shows odd symbols where a file is not plain text.",
            "Open {file} in a code editor, and see whether it shows your code and nothing else.",
        ),
        "Which program did you save {file} from?",
    ),
    "encoding": (
        "{file} is not saved in an encoding that Python can read.",
        "Python reads a program as UTF-8, unless a `coding:` comment on line 1 or 2 names its encoding. Open "
        "the file in your editor, choose Save As, and set the encoding to UTF-8. If it has such a comment, "
        "remove that.",
        (
            "An encoding says which bytes stand for each letter.",
            "Most editors show the encoding at the bottom of the window.",
            "Save {file} as UTF-8, with no `coding:` in a comment on its first two lines.",
        ),
        "Which encoding does your editor show for {file}?",
    ),
    "too_large": (
        "{file} is too large to be a program.",
        audiences.ADD_THAT.within(
            "A source file may be 1 MB at most. If most of it is data, move the data to a file of its own, "
            "and {}."
        ),
        (
            "Code that is typed by hand hardly ever grows this large.",
            "Look for something that was pasted in, or pasted many times over.",
            "Scroll through {file} to its longest list or piece of text.",
        ),
        "What takes up most of {file}?",
    ),
    "too_deep": (
        "{file} is too deeply nested for Python to read.",
        "Python gave up on brackets inside brackets, or on one very long expression. Split it into steps, "
        "and give each step a name.",
        (
            "Python has to hold a whole expression in mind at once.",
            "A long chain of operators counts as nesting too.",
            "Start with the longest statement in {file}.",
        ),
        "Which statement in {file} does the most at once?",
    ),
}


def unreadable(evidence: Evidence) -> Feedback | None:
    """The file is binary, wrongly encoded, too large or too deeply nested."""
    if not evidence.unreadable:
        return None
    headline, explanation, hints, question = _UNREADABLE[evidence.unreadable]
    parts = headline, question, *hints
    headline, question, hint1, hint2, hint3 = (part.format(file=evidence.place.file) for part in parts)
    cause, why = f"source_{evidence.unreadable}", for_audience(evidence, explanation)
    return make_feedback(cause, evidence.place, headline, why, question=question, hints=(hint1, hint2, hint3))


def invalid(evidence: Evidence) -> Feedback | None:
    """The file has a syntax error."""
    if not evidence.raised or not evidence.raised.in_source:
        return None
    from sandtutor.tutor.causes.syntax import explanation  # The rules are many, and most runs need none.

    return explanation.feedback_for(evidence, evidence.raised.message)
