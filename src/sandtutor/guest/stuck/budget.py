"""Bounds the work of an attempt to prove a loop endless, since most loops that are looked at do end."""

from __future__ import annotations

from ..original_builtins import BUILTINS

__builtins__ = BUILTINS

ITEMS_PER_STEP = 32  # Items that a built-in handles in the time that the interpreter takes for one node.


class UnprovableError(Exception):
    """The loop may end, or does something whose effect is not known."""


class Budget:
    """A number of steps. One step is about the work of interpreting one node."""

    def __init__(self, steps: float) -> None:
        self.steps = steps

    def spend(self, steps: float) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise UnprovableError
