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

    @functools.cached_property
    def tables(self) -> dict[str, Any]:
        """All of the data, as it is written."""
        import tomllib  # It is slow to import, and a run that passes needs no wording.

        files = sorted(self._path.glob("*.toml")) if self._path.is_dir() else [self._path]
        return {key: item for file in files for key, item in tomllib.loads(file.read_text("utf-8")).items()}
