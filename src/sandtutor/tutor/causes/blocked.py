"""Why the static checks refused a program, and another way to the same end."""

from sandtutor.tutor.causes.wording import quote, tell, where
from sandtutor.tutor.evidence import Evidence, Place
from sandtutor.tutor.feedback import Feedback

# For each topic: what it does, and what to use instead.
ADVICE = {
    "process": (
        "starts or controls other programs, which could do anything to the computer",
        "Do the job in Python instead: `open()` reads and writes files, and `import` runs your other code.",
    ),
    "parallel": (
        "starts more processes, and a program here has just one",
        "To do several things at once, use `threading`, a `ThreadPoolExecutor` or `asyncio` instead.",
    ),
    "network": (
        "uses the network, and a program here has none",
        "Save the data that you need in a file, add it with --include, and read it with `open()`.",
    ),
    "native": (
        "reaches below Python, into memory or the operating system",
        "Use Python's own types instead. For raw bytes there are `bytes`, `bytearray` and `struct`.",
    ),
    "path": (
        "lies outside your program's own folder",
        "Put the file beside your program, open it by its name alone, and add it with --include.",
    ),
    "files": (
        "can change files and folders",
        "A plain `open()` with a file's name reads and writes in your program's folder.",
    ),
    "system": (
        "talks to the operating system directly",
        "Use plain files, and `time` or `threading` for waiting.",
    ),
    "dynamic": (
        "runs text as code, so nobody can tell beforehand what it will do",
        "Use `int()`, `float()` or `ast.literal_eval()` instead for a value, and `import` for a module.",
    ),
    "loop": (
        "has no `break`, `return` or exit in it, so nothing ends it",
        "Decide when the loop is done, and test for that in its condition or leave it with `break`.",
    ),
    "clear": (
        "would start another program to clear the screen",
        "Print a few blank lines instead.",
    ),
    "forbidden": (
        "is ruled out in this exercise",
        "The task is to do that work yourself, so write out its steps.",
    ),
    "denied": (
        "is ruled out by whoever set up these checks",
        "Solve the task without it, or ask your teacher what to use.",
    ),
}


def blocked(evidence: Evidence) -> Feedback | None:
    if not evidence.blocked_by:
        return None
    first, *others = sorted(evidence.blocked_by, key=lambda finding: finding.severity == "risky")
    place = Place(first.file, first.line)
    what, instead = ADVICE[first.topic]
    name = f"`{quote(first.detail)}`"
    explanation = f"{name} {what}."
    if first.severity == "risky":
        explanation += " The strict checks that are on here do not allow that."
    explanation += f" {instead}"
    if more := sorted({other.line for other in others if other.file == first.file} - {first.line})[:5]:
        explanation += f" The checks also stop at line{'s' * (len(more) > 1)} {', '.join(map(str, more))}."
    return tell(
        evidence,
        first.type,
        place,
        f"Your program was not run, because of {name} on {where(evidence, place)}.",
        explanation,
        question="What do you need that line to do?",
    )
