"""One thing that a static check noticed."""

from enum import Enum

from msgspec import Struct

from sandtutor.result import StaticEvent


class Severity(Enum):
    RISKY = "blocks under strict"
    DANGEROUS = "blocks under standard and strict"
    DENIED = "the operator named it, so it blocks in every mode"


class Finding(Struct, frozen=True):
    """`topic` says what the program was after, so that feedback can offer another way there."""

    type: StaticEvent
    detail: str
    file: str
    line: int
    severity: Severity
    topic: str
