"""Explains why the static checks refused a program, and suggests another way to do the same thing."""

from msgspec.structs import replace

from sandtutor.result import Record
from sandtutor.tutor.causes import audiences
from sandtutor.tutor.causes.audiences import ByAudience, for_audience
from sandtutor.tutor.causes.wording import Diagnosis, quote, where
from sandtutor.tutor.evidence import Evidence, Place
from sandtutor.tutor.feedback import Feedback


class Advice(Record, frozen=True):
    """The wording for one topic of the static checks, such as the network.

    `what` says what the refused code does, and `instead` what to use. The hints and the question may name
    that code as `{it}`.
    """

    what: str
    instead: str | ByAudience
    hint1: str
    hint2: str
    question: str

    def diagnosis(self, cause: str, place: Place, why: str, it: str, last_hint: str) -> Diagnosis:
        hints = self.hint1.format(it=it), self.hint2.format(it=it), last_hint
        return Diagnosis(cause, place, "", why, hints, self.question.format(it=it))


_ADVICE = {
    "process": Advice(
        "starts or controls other programs, which could do anything to the computer",
        "Do the job in Python instead: `open()` reads and writes files, and `import` runs your other code.",
        "Think about the result that you want, rather than the command that gives it.",
        "Find each use of {it}, and write down in plain words what it is there for.",
        "What do you need the other program to do?",
    ),
    "parallel": Advice(
        "starts more processes, and a program here has just one",
        "To do several things at once, use `threading`, a `ThreadPoolExecutor` or `asyncio` instead.",
        "Most programs give the same answer when their jobs run one after another.",
        "Try a plain loop over the jobs first. Threads are started and joined much as processes are.",
        "Do these jobs really have to run at the same time?",
    ),
    "network": Advice(
        "uses the network, and a program here has none",
        audiences.ADD_IT.within("Save the data that you need in a file, {}, and read it with `open()`."),
        "Fetching data and working with it are two separate jobs.",
        "Keep the part that works with the data, and give it a saved copy to work on.",
        "What data does your program need from the network?",
    ),
    "native": Advice(
        "reaches below Python, into memory or the operating system",
        "Use Python's own types instead. For raw bytes there are `bytes`, `bytearray` and `struct`.",
        "Python looks after memory for you.",
        "Find each use of {it}, and see whether a list, a number or some bytes could hold the same thing.",
        "What do you need {it} to do that plain Python does not?",
    ),
    "path": Advice(
        "lies outside your program's own folder",
        audiences.ADD_IT.within("Put the file beside your program, open it by its name alone, and {}."),
        "A path that names folders on your computer works on nobody else's.",
        "The file's own name is the part of {it} after the last slash.",
        "Where would this file be if somebody else ran your program?",
    ),
    "files": Advice(
        "can change files and folders",
        "A plain `open()` with a file's name reads and writes in your program's folder.",
        "Reading and writing a file needs no import at all.",
        "Find each use of {it}. If there is none, the import can simply go.",
        "What does your program use {it} for?",
    ),
    "system": Advice(
        "talks to the operating system directly",
        "Use plain files, and `time` or `threading` for waiting.",
        "The sandbox already looks after time and memory for your program.",
        "Find each use of {it}, and see what would change without it.",
        "What does your program use {it} for?",
    ),
    "dynamic": Advice(
        "runs text as code, so nobody can tell beforehand what it will do",
        "Use `int()`, `float()` or `ast.literal_eval()` instead for a value, and `import` for a module.",
        "Think about which texts can reach {it}.",
        "If it is one of a few choices, an `if` or a dictionary can pick what to do.",
        "What kind of thing do you expect that text to hold?",
    ),
    "loop": Advice(
        "has no `break`, `return` or exit in it, so nothing ends it",
        "Decide when the loop is done, and test for that in its condition or leave it with `break`.",
        "Every loop needs a moment when its work is done.",
        "Look for a value that changes each time round, and that could tell you when to stop.",
        "When should this loop stop?",
    ),
    "clear": Advice(
        "would start another program to clear the screen",
        "Print a few blank lines instead.",
        "Your program gives the same answers whether or not the screen is cleared.",
        "An empty line, or a row of dashes, sets one screen apart from the next.",
        "What would the user miss if the old text stayed on the screen?",
    ),
    "forbidden": Advice(
        "is ruled out in this exercise",
        "The task is to do that work yourself, so write out its steps.",
        "Work through a small example on paper, without {it}.",
        "The steps that you repeated on paper are the body of a loop.",
        "How would you do by hand what {it} does for you?",
    ),
    "denied": Advice(
        "is ruled out by whoever set up these checks",
        "Solve the task without it, or ask your teacher what to use.",
        "The task can probably be done with what you have been taught so far.",
        "Find each use of {it}, and work out how you would do that step by hand.",
        "What does your program use {it} for?",
    ),
}

_NO_DELETING = (
    "Nothing needs deleting: your program gets a fresh folder for each run. To empty a file in that folder, "
    "`open()` it for writing."
)
# Closer alternatives for each topic. A key has pieces of code, any of which shows what the learner was after.
_ALTERNATIVES: dict[str, dict[tuple[str, ...], str | ByAudience]] = {
    "process": {
        ("'pause",): "To wait for the user, call `input()` instead: it waits until Enter is pressed.",
        ("pip install", "'pip'"): audiences.INSTALL_PACKAGES,
        ("'cls'", "'clear'"): "To set one screen apart from the next, print a few blank lines instead.",
        ("'sleep", "'timeout "): "To wait for a while, use `time.sleep()` instead.",
        ("'python", "sys.executable"): "To run your other code, `import` it and call its functions instead.",
        ("'ls'", "'ls ", "'dir'"): "To see the files in your program's folder, use `os.listdir()` instead.",
        ("'rm ", "'del "): _NO_DELETING,
        ("'color ", "'title "): "The look of the window is not part of your answer, so leave that out.",
        ("webbrowser",): "To send the user to a page, print its address instead.",
    },
    "network": {
        (".json()",): audiences.ADD_IT.within(
            "Save the reply once as a .json file, {}, and read it with `open()` and `json.load()`."
        ),
        ("requests", "httpx", "urlopen"): audiences.ADD_THAT_FILE.within(
            "Save the page once from your browser, {}, and read it with `open()`."
        ),
        ("smtplib",): "To check the message, print it or write it to a file instead of sending it.",
    },
    "files": {
        ("os.remove(", ".unlink(", ".rmtree("): _NO_DELETING,
        (
            ".exists(",
            ".isfile(",
        ): "To learn whether a file is there, `open()` it and catch FileNotFoundError.",
    },
    "path": {
        (".remove(", ".unlink(", ".rmtree(", ".rmdir("): _NO_DELETING,
        ("chdir(",): audiences.ADD_ITS_FILES.within("Your program already starts in its own folder. {}"),
        ("'w'", "'a'", "'wb'", "savefig(", "write_text("): audiences.KEEP_WRITTEN_FILE.within(
            "Write the file by its name alone, into your program's folder.{}"
        ),
    },
    "dynamic": {
        ("eval(input(",): "Whoever types could make it run anything. For a number, hand what was typed to "
        "`int()` or `float()` instead. For words, `input()` is enough.",
        ("exec(",): "To keep values under names that you make up as you go, use a dictionary instead.",
    },
}


def advice(topic: str, code: str) -> Advice:
    """The advice on a topic, with the closest alternative for what `code` seems meant to do."""
    code, alternatives = code.replace('"', "'"), _ALTERNATIVES.get(topic, {})
    fitting = (words for pieces, words in alternatives.items() if any(piece in code for piece in pieces))
    return replace(_ADVICE[topic], instead=next(fitting, _ADVICE[topic].instead))


def blocked(evidence: Evidence) -> Feedback | None:
    if not evidence.blocked_by:
        return None
    first, *others = sorted(evidence.blocked_by, key=lambda finding: finding.severity == "risky")
    place = Place(first.file, first.line)
    is_import = first.type == "blocked_import"
    # What a module is wanted for shows where it is used, and not where it is imported.
    code = _uses_of(first.detail, evidence.code.get(first.file, "")) if is_import else evidence.text_at(place)
    chosen = advice(first.topic, code)
    name = f"`{quote(first.detail)}`"
    explanation = f"{name} {chosen.what}."
    if first.severity == "risky":
        explanation += " The strict checks that are on here do not allow that."
    explanation += f" {for_audience(evidence, chosen.instead)}"
    if more := sorted({other.line for other in others if other.file == first.file} - {first.line})[:5]:
        explanation += f" The checks also stop at line{'s' * (len(more) > 1)} {', '.join(map(str, more))}."
    hint3 = f"Start at {name} on {where(evidence, place)}"
    hint3 += ": the import has to go, as well as its uses." if is_import else "."
    headline = f"Your program was not run, because of {name} on {where(evidence, place)}."
    return chosen.diagnosis(first.type, place, explanation, name, hint3).with_headline(headline)


def _uses_of(module: str, source: str) -> str:
    """The lines that seem to use a module, by their text alone."""
    return "\n".join(line for line in source.split("\n") if module in line or ".json()" in line)
