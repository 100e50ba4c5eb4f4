"""Asks a model for the parts of a new exercise. They are untrusted text, which `authoring` verifies."""

import re
from typing import NamedTuple

from sandtutor import text
from sandtutor.tutor.model import Model, client, outgoing
from sandtutor.tutor.model.client import ChatMessage

_DRAFT_TOKENS, _SOLUTION_TOKENS = 900, 500
_TIMEOUT_FACTOR = 3  # A draft is about that much longer than an explanation.
_MAX_CHARACTERS = 20_000
_FENCE = re.compile(r"^[ \t]*```[\w ]*\n(.*?)(?:^[ \t]*```|\Z)", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(
    r"^[#*\d. \t]{0,9}(title|task|solution|calls)\b[* \t]{0,4}(?::|$)[* \t]{0,4}",
    re.IGNORECASE | re.MULTILINE,
)

_AUTHOR = """\
You write short, exact exercises for people who are learning Python.
Each asks for one function that takes plain values (numbers, strings, lists, dicts) and returns a value.
The function does not print, read input, use files, or use randomness."""
_DRAFT = """\
Write a beginner's exercise on this topic: {topic}
{earlier}
Reply in exactly this form, with no examples in the task, and write nothing else:

TITLE: two to five words
TASK: two or three sentences that say what the function is given, and exactly what it returns in each case.
SOLUTION:
```python
the function, with no comments and no type checks
```
CALLS:
1. a call of the function with literal arguments, and no result
2. another
and so on up to 10. The calls must have different answers, and run every line of the solution."""
_LEARNER = "You write correct, simple Python. Reply with one block of code, and nothing else."
# Left to itself a model writes its first solution again, with the same mistake.
_SOLVE = """\
{task}

Write this function. Keep to every rule above, step by step, with plain loops and `if` where they are needed.
Write no comments and no tests. It begins:

```python
{header}
```"""


class ExerciseDraft(NamedTuple):
    """The parts of the model's reply. A part that it left out is empty."""

    title: str
    task: str
    solution: str
    calls: tuple[str, ...]


def draft(model: Model, topic: str, last_failure: str | None) -> ExerciseDraft:
    """Ask for an exercise on the topic. `last_failure` tells the model why its previous draft was dropped."""
    earlier = f"An earlier try was no good: {text.shorten(last_failure, 200)}\n" if last_failure else ""
    requests = [_DRAFT.format(topic=topic, earlier=one) for one in (earlier, "")]
    parts = _parts(_ask(model, _AUTHOR, requests, _DRAFT_TOKENS, 0.7))
    return ExerciseDraft(
        title=parts.get("title", "").strip().partition("\n")[0].strip("*#\"' "),
        task=parts.get("task", "").strip(),
        solution=_code(parts.get("solution", "")),
        calls=tuple(parts.get("calls", "").split("\n")),
    )


def solve(model: Model, task: str, header: str) -> str:
    """Ask for a second solution in a new request, which shows neither the first one nor the calls."""
    return _code(_ask(model, _LEARNER, [_SOLVE.format(task=task, header=header)], _SOLUTION_TOKENS, 0.2))


def _ask(model: Model, role: str, requests: list[str], tokens: int, temperature: float) -> str:
    """Send the first of the requests, or the last if the server finds that too long."""
    endpoint = model.endpoint._replace(seconds=_TIMEOUT_FACTOR * model.endpoint.seconds)
    prompts = [[ChatMessage("system", role), ChatMessage("user", outgoing.clean(one))] for one in requests]
    reply = client.chat(
        endpoint, prompts[0], tokens=tokens, temperature=temperature, shorten=lambda _: prompts[-1]
    )
    return reply[:_MAX_CHARACTERS]


def _parts(reply: str) -> dict[str, str]:
    """Split a reply at its headings. If one comes twice, the first counts.

    Models forget to close a code fence, so a heading in capitals counts even inside one.
    """
    headings = [
        found
        for found in _HEADING.finditer(reply)
        if reply.count("```", 0, found.start()) % 2 == 0 or found[0].lstrip("*").startswith(found[1].upper())
    ]
    ends = [*(found.start() for found in headings[1:]), len(reply)]
    pairs = [(found[1].lower(), reply[found.end() : end]) for found, end in zip(headings, ends, strict=False)]
    return dict(reversed(pairs))


def _code(part: str) -> str:
    """The longest code block that defines a function. A model may first repeat the question in a block."""
    blocks = _FENCE.findall(part) or [part]
    return str(max(blocks, key=lambda block: ("def " in block, len(block)))).strip("\n")
