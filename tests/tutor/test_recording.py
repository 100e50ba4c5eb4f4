"""The frames and objects that are recorded for the stepper."""

import msgspec
import pytest
from msgspec.structs import replace

from sandtutor.execution.job import Job
from sandtutor.exercises import submission_for
from sandtutor.guest.tracing.boxes import MAX_ITEMS, MAX_OBJECTS
from sandtutor.tutor import pipeline, recording
from sandtutor.tutor.request import ReviewRequest
from tests.support.exercises import with_cases, with_tests


@pytest.fixture
def record(lenient):
    """A function that reviews code as the page does, and then records it."""

    def record(code, exercise=None, stdin=""):
        job = Job(submission_for(exercise, code)) if exercise else Job.of(code, stdin)
        request = ReviewRequest(lenient.policy, job, exercise, "page", always_trace=True)
        trace = pipeline.review(lenient, request).review.evidence.trace
        return recording.record(lenient, replace(request, replay=trace.replay))

    return record


def state(recorded, at=-1):
    """The frames and the objects at a step. An object is named by its type and the order of its discovery."""
    steps = recorded.steps[: at % len(recorded.steps) + 1]
    boxes, names, objects = {box.number: box for step in steps for box in step.boxes}, {}, {}

    def contents(box):
        values = [one if isinstance(one, str) else refer(boxes[one]) for one in box.values]
        return dict(zip(box.labels, values, strict=True)) if box.labels else values

    def refer(box):
        if box.number not in names:
            name = names[box.number] = f"{box.name}{len(names)}"
            objects[name] = contents(box)
        return names[box.number]

    return [(boxes[frame].name, contents(boxes[frame])) for frame in steps[-1].frames], objects


def events(recorded):
    """Each step's event, the line that it is at, and the line that has run."""
    return [(step.event, step.at[0], step.has_run[0]) for step in recorded.steps]


def printed(recorded):
    return "".join(step.output for step in recorded.steps)


def test_a_turtle_is_one_small_box(record):
    code = "from turtle import *\nclass Ball(Turtle): pass\npen, ball = Turtle(), Ball()\nball.dx = 2"
    ((_, variables),), objects = state(record(code))
    assert (variables, objects) == (
        {"pen": "Turtle0", "ball": "Ball1"},
        {"Turtle0": [], "Ball1": {"dx": "2"}},
    )


def test_two_names_for_one_object_have_one_number(record):
    code = """
import collections, enum, math
a = [1, 'x']; b = a; c = a[:]
grid = [[0]] * 2
d = {'k': a, (1, 2): {3}}; d['d'] = d
class Dog:
    tricks = []
    __slots__ = ('friend', 'unset')
    def bark(self): pass
rex = Dog(); rex.friend = (rex, ())
p = collections.namedtuple('P', 'x y')(1, a)
red, root = enum.Enum('Colour', 'RED').RED, [math.sqrt]
"""
    ((_, variables),), objects = state(record(code))
    assert variables == {
        "a": "list0", "b": "list0", "c": "list1", "grid": "list2", "d": "dict4", "Dog": "class Dog6",
        "rex": "Dog8", "p": "P10", "red": "Colour.RED", "root": "list11",
    }  # fmt: skip
    assert objects == {
        "list0": ["1", "'x'"], "list1": ["1", "'x'"], "list2": ["list3", "list3"], "list3": ["0"],
        "dict4": {"'k'": "list0", "(1, 2)": "set5", "'d'": "dict4"}, "set5": ["3"],
        "class Dog6": {"tricks": "list7"}, "list7": [], "Dog8": {"friend": "tuple9"}, "tuple9": ["Dog8", "()"],
        "P10": {"x": "1", "y": "list0"}, "list11": ["<function sqrt>"],
    }  # fmt: skip


def test_a_line_has_run_only_once_its_calls_and_all_of_its_lines_have(record):
    code = "def f(n, xs):\n    return f(n - 1, xs) if n else xs\nys = [\n    f(1, []),\n    [n for n in (1, 2)],\n]\n1 / 0"
    recorded = record(code)
    assert events(recorded) == [
        ("line", 1, 0), ("line", 3, 1), ("call", 1, 0), ("line", 2, 0), ("call", 1, 0), ("line", 2, 0),
        ("return", 2, 2), ("return", 2, 2), ("line", 7, 3), ("raise", 7, 0),
    ]  # fmt: skip
    assert (recorded.steps[-2].has_run, recorded.steps[6].lines) == ((3, 6), (3, 2, 2))
    calls = [("f", {"n": "1", "xs": "list0"}), ("f", {"n": "0", "xs": "list0", "": "list0"})]
    assert state(recorded, 6)[0] == [("", []), *calls]
    assert (recorded.steps[-1].error, recorded.ending) == ("ZeroDivisionError('division by zero')", "end")
    assert events(record("class A:\n    x = 1")) == [
        ("line", 1, 0),
        ("line", 2, 0),
        ("line", 0, 2),
        ("line", 0, 1),
    ]


def test_a_line_that_raised_or_yielded_has_not_run(record):
    code = "def g():\n    yield 1\n    yield 2\nfor x in g(): break\ntry:\n    next(iter([]))\nfinally:\n    pass"
    assert events(record(code))[2:] == [
        ("call", 1, 0), ("line", 2, 0), ("yield", 2, 0), ("line", 5, 4), ("line", 6, 5), ("raise", 6, 0),
        ("line", 8, 0), ("unwind", 8, 0),
    ]  # fmt: skip
    assert events(record("def g():\n    yield 1\n    pass\nfor x in g():\n    pass"))[4:] == [
        ("yield", 2, 0), ("line", 5, 4), ("line", 4, 5), ("resume", 3, 2), ("return", 3, 3), ("line", 0, 4),
    ]  # fmt: skip


def test_recording_runs_none_of_the_learners_code_and_keeps_nothing_alive(record):
    code = """
import collections
def loud(*_):
    print('ran')
    return 1
hooks = dict.fromkeys('__repr__ __str__ __len__ __iter__ __getattribute__ __eq__ __bool__ items'.split(), loud)
hooks |= {'__hash__': loud, '__class__': property(loud), '_fields': property(loud), 'x': property(loud)}
Meta = type('Meta', (type,), dict(hooks))
kinds = [Meta('A', (base,), dict(hooks)) for base in (object, list, dict, tuple, set, int, str, Exception)]
things = [kind() for kind in kinds] + [type('B', (), hooks | {'__dict__': property(loud)})()]
keyed = collections.OrderedDict({things[0]: 1})
class Gone:
    def __del__(self): print('freed')
gone = [Gone()]
del gone
def outer():
    n = 0
    def inner():
        nonlocal n
        n += 1
    inner(); inner()
    print(n)
outer()
"""
    recorded = record(code)
    assert (recorded.ending, recorded.differs) == ("end", False)
    assert printed(recorded).endswith("ran\nfreed\n2\n")
    assert len(state(recorded)[1]) > 8


def test_it_has_the_same_input_and_random_numbers_and_says_if_it_went_another_way(record):
    recorded = record("import random\nprint(input(), random.random(), object())", stdin="Ada\n")
    assert (printed(recorded)[:6], recorded.differs) == ("Ada 0.", False)
    assert record("import os\nprint(os.urandom(9))").differs


@pytest.mark.slow
def test_it_is_bounded_and_says_why_it_stopped(record):
    recorded = record("xs = []\nfor n in range(9000):\n    xs.append(n)")
    assert (len(recorded.steps), recorded.ending) == (5000, "steps")
    assert state(recorded)[1] == {"list0": [str(n) for n in range(MAX_ITEMS)]}
    large = record("xs = [[n] for n in range(999)]\nwhile True: ys = [['é' * 99] * 99 for _ in range(99)]")
    assert large.ending == "size"
    assert len(state(large)[1]) == MAX_OBJECTS
    assert len(msgspec.json.encode(large)) < 4_000_000
    deep = record("def f(n):\n    f(n + 1)\nf(0)")
    assert (deep.ending, len(deep.steps[-1].frames), deep.steps[-1].skipped > 900) == ("lost", 12, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "exercise",
    [
        with_cases({"call": "f([4], 1)", "returns": "0"}, {"call": "f([7], 0)", "returns": "1", "hidden": True}),
        with_tests("from answer import f\ndef test_a():\n    assert f([], 0) == 0\ndef test_b():\n    assert f([4], 1) == 0"),
    ],
)  # fmt: skip
def test_a_check_is_recorded_on_the_test_that_is_shown(record, exercise):
    recorded = record("SEEN = {}\ndef f(xs, n):\n    return n", exercise)
    assert events(recorded) == [("call", 2, 0), ("line", 3, 0), ("return", 3, 3)]
    assert state(recorded)[0] == [("", {"SEEN": "dict0"}), ("f", {"xs": "list1", "n": "1", "": "1"})]
    assert (recorded.ending, recorded.differs) == ("end", False)


def test_only_the_page_gets_a_replay(tutor):
    assert tutor.review("1 / 0").evidence.to_dict()["trace"].keys() == {"steps", "cut", "signs", "loops"}
