"""Sums up a class for the teacher's page: the scores, who is stuck, and the commonest mistakes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from sandtutor.class_folder import Person
from sandtutor.class_folder.activity import Mistake
from sandtutor.progress import Key
from sandtutor.result import Record
from sandtutor.server.activity import BREAK_MINUTES, Activity, LearnerActivity
from sandtutor.server.catalog import PLAYGROUND, ExerciseCatalog

MIN_FAILURES = 2
_UNEXPLAINED = Mistake(0)
_SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")


class Column(Record, frozen=True):
    name: str
    title: str
    unit: str


class Score(Record, frozen=True):
    """How an exercise stands that a learner has started. The numbers are of the last check, if any."""

    is_solved: bool
    passed: int | None
    total: int | None


class LearnerRow(Record, frozen=True):
    """`exercise` is the one last worked on, at `active_at`. `scores` is None if the page has them already."""

    key: str
    id: str
    name: str
    has_link: bool
    exercise: str | None
    active_at: float | None
    scores: dict[str, Score] | None


class Stuck(Record, frozen=True):
    learner: str
    exercise: str
    since: float
    failures: int
    mistake: str


class Sighting(Record, frozen=True):
    """One learner's mistake, with the headline that they were shown."""

    learner: str
    exercise: str
    headline: str


class CommonMistake(Record, frozen=True):
    heading: str
    sightings: list[Sighting]


class Board(Record, frozen=True):
    """All that the teacher's page shows, at the server's time `now`. The next request names `revision`."""

    title: str
    revision: str
    now: float
    break_minutes: int
    exercises: list[Column]
    learners: list[LearnerRow]
    stuck: list[Stuck]
    mistakes: list[CommonMistake]


def board(
    catalog: ExerciseCatalog, people: Sequence[Person], activity: Activity, now: float, known: str = ""
) -> Board:
    """The board, without the scores that have not changed since the `known` revision."""
    revision = f"{activity.epoch}-{activity.revision}"
    epoch, _, number = known.partition("-")
    seen = int(number) if epoch == activity.epoch and number.isdecimal() else -1
    served = {PLAYGROUND, *(entry.key for entry in catalog)}
    rows, stuck, groups = [], list[Stuck](), defaultdict(list)
    for person in people:
        own = activity.of(person)
        rows.append(_row(person, own, served, has_scores=own.revision > seen))
        if person.has_link:
            stuck += _stuck(person, own, served, now)
            for key, mistake in _latest_mistake(own, served, now):
                groups[heading(mistake)].append(Sighting(person.key, key.exercise, mistake.headline))
    other = heading(_UNEXPLAINED)
    ranked = sorted(groups, key=lambda one: (one == other, -len(groups[one]), one))
    return Board(
        title=catalog.title,
        revision=revision,
        now=now,
        break_minutes=BREAK_MINUTES,
        exercises=[Column(exercise.name, exercise.title, unit) for _, unit, exercise in catalog],
        learners=rows,
        stuck=sorted(stuck, key=lambda one: one.since),
        mistakes=[CommonMistake(one, groups[one]) for one in ranked],
    )


def heading(mistake: Mistake) -> str:
    """The kind of mistake in words, as the grading report has it. Without those, the exception names it."""
    from sandtutor.classroom.report import words  # Slow to import, and needed only in a class.

    if known := words.table("causes").get(mistake.cause or ""):
        return known
    kind = "syntax" if mistake.error in _SYNTAX_ERRORS else "error" if mistake.error else "rest"
    return words.table("groups")[kind].format(type=mistake.error)


def _row(person: Person, own: LearnerActivity, served: Collection[Key], *, has_scores: bool) -> LearnerRow:
    scores = None
    if has_scores:
        efforts = ((key.exercise, one) for key, one in own.efforts.items() if key in served)
        scores = {name: Score(one.is_solved, one.passed, one.total) for name, one in efforts}
    exercise = own.latest.exercise if own.latest and own.latest in served else None
    active_at = own.efforts[own.latest].active_at if own.latest else 0
    return LearnerRow(
        person.key, person.id, person.name, person.has_link, exercise, active_at or None, scores
    )


def _is_recent(at: float, now: float) -> bool:
    return now - at <= BREAK_MINUTES * 60


def _stuck(person: Person, own: LearnerActivity, served: Collection[Key], now: float) -> Iterator[Stuck]:
    if not own.latest or own.latest not in served or own.latest == PLAYGROUND:
        return
    effort = own.efforts[own.latest]
    is_failing = not effort.is_solved and effort.failures >= MIN_FAILURES
    if is_failing and effort.mistake and _is_recent(effort.active_at, now):
        kind = heading(effort.mistake)
        words = effort.mistake.headline if kind == heading(_UNEXPLAINED) else kind
        yield Stuck(person.key, own.latest.exercise, effort.failing_since, effort.failures, words)


def _latest_mistake(own: LearnerActivity, served: Collection[Key], now: float) -> list[tuple[Key, Mistake]]:
    """The learner's newest mistake that is not mended yet, if they have lately worked on that exercise."""
    found = [
        (key, one.mistake)
        for key, one in own.efforts.items()
        if _is_recent(one.active_at, now) and one.mistake and key in served
    ]
    return sorted(found, key=lambda pair: pair[1].at)[-1:]
