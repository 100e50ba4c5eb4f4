"""The part of the Evidence that says what a wrong program does on many inputs."""

from sandtutor.result import Record
from sandtutor.tutor.evidence.run import Place


class Regularity(Record, frozen=True):
    """Something that held in every run of the learner's code, such as that it gave the same answer."""

    kind: str
    place: Place
