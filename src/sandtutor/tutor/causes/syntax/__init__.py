"""Explains source that Python could not read: a syntax error, or a file that is not Python source at all.

To add a cause for a syntax error:

1. In the file for its subject, add a function from Statement to `SyntaxProblem | None` that returns
   `problems.at(key, token)` if it fits. `characters.leading_zero` is a short example.
2. Add a table with that key to a file in `wording/`.
3. List the function in `rules.py`, where the order matters.
4. Add a program and its corrected form to CAUSES in tests/tutor/test_syntax.py.

Python's messages, and the lines that they blame, change from version to version, so the rules read the source
itself. They use our own scanner (`tokens.py`, then `lines.py`), because Python's parser can spend gigabytes
on a hostile file.
"""

from sandtutor.tutor.causes import audiences
from sandtutor.tutor.causes.wording import Wording
from sandtutor.tutor.evidence import Evidence
from sandtutor.tutor.feedback import Feedback

WORDING = Wording(__file__, "wording")


def unreadable(evidence: Evidence) -> Feedback | None:
    """The file is binary, wrongly encoded, too large or too deeply nested."""
    if not evidence.unreadable:
        return None
    place = evidence.place
    return WORDING.feedback(
        f"source_{evidence.unreadable}", place, file=place.file, **audiences.advice(evidence)
    )


def invalid(evidence: Evidence) -> Feedback | None:
    """The file has a syntax error."""
    if not evidence.raised or not evidence.raised.in_source:
        return None
    from sandtutor.tutor.causes.syntax import explanation  # The rules are many, and most runs need none.

    return explanation.feedback_for(evidence, evidence.raised.message)
