"""A copy of the built-ins from before any program ran, since a learner's code may replace them.

A module that sets `__builtins__ = BUILTINS` above its functions makes those functions use the originals.
"""

from __future__ import annotations

import builtins

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BUILTINS: Any = dict(vars(builtins))
