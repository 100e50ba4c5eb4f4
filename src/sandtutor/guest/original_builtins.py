"""The built-ins as they were before any program ran, since a learner may replace them.

A module that binds `__builtins__` to these ahead of its functions has those functions use them.
"""

from __future__ import annotations

import builtins

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BUILTINS: Any = dict(vars(builtins))
