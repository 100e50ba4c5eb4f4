"""Seeds the random number generators, so that a run can be repeated exactly."""

from __future__ import annotations

import random
import sys


def seed_random(seed: int) -> None:
    random.seed(seed)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(seed % (1 << 32))
