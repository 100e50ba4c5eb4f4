"""Reports each module that the learner's code fails to import, even if the code catches the error."""

from __future__ import annotations

import sys
from types import FrameType

from ..program import GuestProgram

_IMPORTERS = ("importlib", "_frozen_importlib")


class MissingModules:
    """An import finder that finds nothing, and reports the name.

    It is last in `sys.meta_path`, so it is asked only for what no other finder has found.
    """

    def __init__(self, guest: GuestProgram) -> None:
        self._guest = guest

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        frame: FrameType | None = sys._getframe(1)
        while frame and str(frame.f_globals.get("__name__")).startswith(_IMPORTERS):
            frame = frame.f_back
        if not frame or "." in name:
            return
        # pandas needs other packages for some of its methods, such as `read_excel`.
        is_for_pandas = frame.f_code.co_name == "import_optional_dependency"
        is_for_pandas = is_for_pandas and frame.f_locals.get("errors") == "raise"
        if is_for_pandas or self._guest.places.relative(frame.f_code.co_filename):
            self._guest.channel.send("NotFound", module=name[:100], is_for_a_library=is_for_pandas)
