"""Loads the wording of messages, which is kept in TOML files apart from the logic."""

import functools
from pathlib import Path
from typing import Any


class Tables:
    """The data of a TOML file, or of all of those in a folder. It is read on first use.

    `Tables(__file__)` reads the file named like the module, so `limits.toml` for `limits.py`. With `name`, it
    reads that file or folder beside the module.
    """

    def __init__(self, module_file: str, name: str = "") -> None:
        module = Path(module_file)
        self._path = module.parent / name if name else module.with_suffix(".toml")
        self._found: dict[str, Any] = {}

    @functools.cached_property
    def tables(self) -> dict[str, Any]:
        """All of the data, as it is written."""
        return {key: item for source in self._sources for key, item in _parse(source).items()}

    def entry(self, key: str) -> Any:
        """Like `tables.get`, but of several files it parses only the one that has this table."""
        if key not in self._found:
            likely = (one for one in self._sources if f"\n[{key}]" in one or f"\n[{key}." in one)
            found = (tables for tables in map(_parse, likely) if key in tables)
            self._found[key] = (next(found, None) or self.tables).get(key)
        return self._found[key]

    @functools.cached_property
    def _sources(self) -> list[str]:
        files = sorted(self._path.glob("*.toml")) if self._path.is_dir() else [self._path]
        return [f"\n{file.read_text('utf-8')}" for file in files]


@functools.cache
def _parse(source: str) -> dict[str, Any]:
    import tomllib  # It is slow to import, and a run that passes needs no wording.

    return tomllib.loads(source)
