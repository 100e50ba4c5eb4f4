"""Reads an exercise in Exercism's layout, from a track's repository or from a download."""

from collections.abc import Callable, Mapping

import msgspec

from sandtutor import text
from sandtutor.errors import ExerciseError
from sandtutor.exercises import layout, manifest
from sandtutor.exercises.content import Content

CONFIGS = (".meta/config.json", ".exercism/config.json")
_TASK_PARTS = (".docs/introduction.md", ".docs/instructions.md", ".docs/instructions.append.md")
_MAX_BRACKETS = 500


class _FileLists(msgspec.Struct):
    """The `files` object of Exercism's config.json. `solution` names what the learner writes."""

    solution: list[str]
    editor: list[str] = []
    example: list[str] = []
    exemplar: list[str] = []


class _Config(msgspec.Struct):
    files: _FileLists


def assemble(
    name: str, origin: str, config: bytes, contents: Mapping[str, bytes], read: Callable[[str], bytes | None]
) -> Content:
    """Translate Exercism's config and files into our settings and layout, and build the Content.

    `read` returns a file of the folder by name, or None if there is none.
    """
    files = _file_lists(origin, config)
    answers = [*files.example, *files.exemplar]
    # These lie in folders whose names start with a dot, which `contents` leaves out.
    wanted = (path for path in (*_TASK_PARTS, *files.example[:20], *files.exemplar[:20]) if "\0" not in path)
    dotted = {path: data for path in wanted if (data := read(path)) is not None}
    found = {path: data for path, data in contents.items() if path not in answers}
    for file, answer in zip(files.solution, answers, strict=False):
        if answer in dotted:
            found[layout.SOLUTION + file] = dotted[answer]
    if parts := [part for part in _TASK_PARTS if part in dotted]:
        texts = (text.from_utf8(dotted[part], f"{origin}: {part}", ExerciseError).strip() for part in parts)
        found[manifest.TASK] = "\n\n".join(texts).encode() + b"\n"
    settings = {
        "format": manifest.FORMAT,
        "title": name.replace("-", " ").capitalize()[:200],
        "files": files.solution,
        # Exercism shows these beside the learner's file. Some hold the tests' expected values.
        "provided": [file for file in files.editor if "test" not in file.removesuffix(".py").split("_")],
    }
    return manifest.assemble(name, origin, settings, found)


def _file_lists(origin: str, config: bytes) -> _FileLists:
    source = text.from_utf8(config, origin, ExerciseError)
    try:
        if source.count("[") + source.count("{") > _MAX_BRACKETS:  # The decoder recurses in C.
            raise msgspec.DecodeError("it is too deeply nested")
        return msgspec.json.decode(source, type=_Config).files
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ExerciseError(f"{origin} is not an Exercism config: {error}.") from None
