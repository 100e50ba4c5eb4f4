"""Advice that depends on where the learner reads the feedback. Only this file may name a command-line flag.

terminal   They run `sandtutor` themselves, so they can add a flag.
page       They use our page, or someone else's through the HTTP API. They choose the files and the input, and
           get back the files that a run writes. The limits were set when the server started.
file       They have a feedback file from `grade` or Gradescope. Only the files that the exercise names, and
           the modules that those import, were run. They can hand in again, or ask their teacher.

Add a ByAudience here, and have the cause pass it to `for_audience`.
"""

from typing import NamedTuple

from sandtutor.tutor.evidence import Evidence


class ByAudience(NamedTuple):
    """One piece of advice in a version for each audience."""

    terminal: str
    page: str
    file: str

    def within(self, sentence: str) -> "ByAudience":
        """Put each version in place of the `{}` in a sentence."""
        return ByAudience(*map(sentence.format, self))


def for_audience(evidence: Evidence, words: str | ByAudience) -> str:
    """The version of `words` for this review's reader. Plain text suits every reader."""
    return words if isinstance(words, str) else str(getattr(words, evidence.audience))


def _add(it: str) -> ByAudience:
    return ByAudience(
        f"add {it} with --include",
        f"add {it} to your program's files",
        f"ask your teacher whether the exercise takes {it}",
    )


ADD_IT, ADD_THAT, ADD_THAT_FILE = _add("it"), _add("that"), _add("that file")
ADD_ITS_FILES = ByAudience(
    "Add its files with --include.",
    "Add the files that it needs, and open each by its name alone.",
    "Open the exercise's files by their names alone.",
)
VISIBLE_FILES = ByAudience(
    "were handed in with it", "were handed in with it", "the exercise asks for or provides"
)
ADD_MODULE = ByAudience(
    "add it with --include. If it is a package, it has to be installed where sandtutor is",
    "add it to your program's files. If it is a package, it has to be installed where sandtutor is",
    "hand it in beside your program. If it is a package, ask your teacher whether you may use it",
)
ADD_LEFT_OUT = ByAudience(
    "only what you select enters the sandbox. Run it again with `--include {name}`",
    "only what you select enters the sandbox. Add it to your program's files",
    "it did not enter the sandbox. Ask your teacher whether the exercise takes it",
).within("It lies beside your program, but {}.")
HOW_IT_WAS_RUN = ByAudience("how you ran it", "which files it was given", "which files it was given")
OTHER_FILES_HINT = ByAudience(
    "Naming one file hands in that file alone. Each other file needs its own --include.",
    "A program gets only the files that you give it. Each other file has to be added.",
    "Read the task again, and note which files it asks for and which it provides.",
)
KEEP_WRITTEN_FILE = ByAudience(
    " To keep it afterwards, add --out FOLDER.", " After a run, you can download it.", ""
)
INSTALL_PACKAGES = ByAudience(
    "Install packages from a terminal instead, where sandtutor is installed.",
    "A program cannot install packages. Whoever set up sandtutor has to do that beforehand.",
    "A program cannot install packages. Ask your teacher which ones you may use.",
)
GIVE_INPUT = ByAudience(": run it at a terminal, or use --stdin", " before the input ends", "")
TYPE_INPUT = ByAudience(
    "Type some, or use --stdin.", "Give it a line for each question.", "It needs a line for each question."
)
_LIMIT_FLAGS = {
    "cpu_limit": "--cpu-seconds",
    "wall_limit": "--wall-seconds",
    "memory_limit": "--memory-mb",
    "output_limit": "--output-kb",
    "disk_limit": "--disk-mb",
}


def raise_limit(limit: str) -> ByAudience:
    on_a_page = "whoever started sandtutor can raise the limit"
    return ByAudience(f"raise {_LIMIT_FLAGS[limit]}", on_a_page, "ask your teacher about the limit")
