"""A snapshot of an exception runs none of the program's code, changes no Result, and always fits in a report."""

import datetime
import json
from collections import Counter, deque
from decimal import Decimal
from fractions import Fraction
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandtutor.execution.reports import Reader
from sandtutor.guest.channel import to_json
from sandtutor.guest.places import Places
from sandtutor.guest.tracing.exception_snapshot import capture
from sandtutor.guest.tracing.safe_repr import show, without_folder
from sandtutor.guest.tracing.spelling import nearest

# Each of these methods prints if it runs, which would change the Result.
LOUD = """
def loud(result):
    def method(*args):
        print('ran')
        return result
    return method
class Meta(type):
    __eq__, __hash__, __repr__ = loud(False), loud(1), loud('')
    __instancecheck__ = __subclasscheck__ = loud(False)
    def __getattribute__(cls, name):
        print('ran', name)
        return type.__getattribute__(cls, name)
class Loud(metaclass=Meta):
    __repr__ = __str__ = loud('')
    __eq__, __hash__, __len__, __bool__, __getitem__ = loud(False), loud(hash('k')), loud(1), loud(True), loud(0)
    __getattr__ = loud(0)
    size = __class__ = __dict__ = property(loud(0))
class Text(str):
    __str__ = __repr__ = __format__ = __getitem__ = loud('')
    __eq__, __hash__ = loud(False), loud(hash('k'))
"""
HOSTILE = {
    "an object": LOUD + "x = Loud()\nx + 1",
    "its class": LOUD + "x = [Loud, Loud()]\nx[0] - x[1]",
    "a property": LOUD + "x = Loud()\n1 / x.size",
    "__getattr__": LOUD + "x = Loud()\n1 / x.other",
    "__getitem__ and __len__": LOUD + "x = Loud()\nlen(x) / x[0]",
    "a key that hashes alike": LOUD + "d = {Loud(): 1, Text('k'): 2, 'k': 0}\n1 / d['k']",
    "a missing key": LOUD + "d = {Loud(): 1}\nd['k']",
    "a global that hashes alike": LOUD + "globals()[Text('k')] = 1\nk = 0\n1 / k",
    "names that are not plain text": LOUD
    + "class A: pass\nA.__name__ = loud.__name__ = Text('A')\nA.__module__ = Loud()\nx = [A(), A, loud]\nx[3]",
    "a list's subclass": LOUD
    + "class L(list):\n    __iter__ = __len__ = __repr__ = loud(0)\nx = L([1])\nx[1]",
    "a defaultdict": LOUD + "import collections\nd = collections.defaultdict(loud(0))\n1 / 0 + d[1]",
    "a false Decimal": LOUD
    + "class Decimal:\n    __module__, __repr__ = 'decimal', loud('')\nx = Decimal()\n-x",
    "a time zone": LOUD
    + "import datetime as d\nclass Z(d.tzinfo): __repr__ = loud('')\nx = d.time(tzinfo=Z())\n-x",
    "a module's __getattr__": LOUD
    + "m = type(__builtins__)('m')\ndel m.__name__\nm.__getattr__ = loud(0)\nx = [m]\n1 / m.a",
    "replaced built-ins": LOUD
    + "import builtins as b\nb.repr = b.sorted = b.compile = b.vars = loud('')\nx = [1]\nx[1]",
    "a generator": "x = (print('ran') for _ in 'ab')\nimport atexit; atexit.register(list, x)\nx[0]",
    "garbage": "class A:\n    def __del__(self): print('ran')\nimport gc, atexit\natexit.register(print, 'end')\n"
    "gc.collect()\na = A(); a.a = a; del a\n" + "x = [1, 2, 3]\n" * 300 + "x[5]",
    "huge values": "a, s, n = [0] * 10**6, 'x' * 10**7, 1 << 10**7\nr = range(n)\nd = dict.fromkeys(range(10**5))\nd[-1]",
    "a huge sum": "n = 10**9\n1 / 0 + 'x' * n + n**n + [0] * n",
    "cycles": "class A: pass\na = A()\nfor n in range(200): setattr(a, f'a{n}', a)\nb = [a]; b += [b] * 99\nb + a",
    "a long file": "x = 0\n" + f"# {'x' * 97}\n" * 9000 + "1 / x",
    "a long line": "x = 0\n1 / x + len('" + "x" * 500_000 + "')",
    "deep recursion": "def f(n, a): return f(n - 1, a) if n else a[0]\nf(990, None)",
    "a warning in the source": "import warnings\nwarnings.simplefilter('always')\nx = '\\d'\nx[9]",
    "a shadowed module": {
        "main.py": "import warnings, opcode\nx = '\\d', 1if 1else 2\nx[9]",
        "warnings.py": "",
        "opcode.py": "",
    },
    "a rewritten file": "open(__file__, 'w').close()\nx = 0\n1 / x",
    "lone surrogates": "d = {'\\udc80' * 300: 1}\nk = '\\udc81' * 300\nd[k]",
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_snapshot_does_not_change_the_result(tutor, runner, name):
    review = tutor.review(HOSTILE[name])
    traced, plain = review.result.to_dict(), runner.run(HOSTILE[name]).to_dict()
    assert traced | {"duration_ms": 0} == plain | {"duration_ms": 0}
    assert review.evidence.raised.snapshot
    assert review.result.error.type != "SyntaxError"


@pytest.mark.parametrize("limit", range(4, 40, 2))
def test_a_low_recursion_limit_does_not_change_the_result(tutor, runner, limit):
    code = f"import sys\nx = [].sort()\nsys.setrecursionlimit({limit})\nx[0]"
    traced, plain = tutor.review(code).result, runner.run(code)
    assert (traced.error, traced.stderr) == (plain.error, plain.stderr)


def test_the_failing_expression_of_a_long_file_is_found(tutor):
    snapshot = tutor.review(HOSTILE["a long file"]).evidence.raised.snapshot
    assert (snapshot.source, snapshot.values) == ("1 / x", {"x": "0"})


def test_columns_are_counted_in_bytes(tutor):
    snapshot = tutor.review("größe = [1]\nprint('€😀', größe[0], größe[1 + 1])").evidence.raised.snapshot
    assert [(part.source, part.shown) for part in snapshot.operands] == [("größe", "[1]"), ("1 + 1", "2")]


def test_a_comprehension_s_name_is_not_mistaken_for_another(tutor):
    snapshot = tutor.review("n = 7\n[1 / n for n in [0]]").evidence.raised.snapshot
    assert snapshot.operands[1].shown in ("0", "")


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("total: int\ntotal += 1", "no_starting_value"),
        ("def area(width, height=width): ...", "name_out_of_scope"),
    ],
)
def test_a_line_that_gives_a_name_no_value_is_not_said_to(tutor, code, cause):
    assert tutor.review(code).feedback.cause == cause


def test_the_work_folder_is_not_sent(tutor):
    review = tutor.review(
        "print(__file__)\npath = __file__\npaths = ['x' * 50, path, path]\n{path: 1}[paths]"
    )
    snapshot = json.dumps(review.evidence.to_dict()["raised"]["moment"])
    assert "'main.py'" in snapshot
    assert review.result.stdout[:4] not in snapshot


@given(st.integers(0, 90))
def test_the_work_folder_is_removed_wherever_it_is_cut(padding):
    shown = show(["x" * padding, SimpleNamespace(a="/secret/place/a.py", b=1, c="/secret/place")])
    assert "/s" not in without_folder(shown, "/secret/place")


@pytest.mark.parametrize(
    "value",
    [
        *(1.5, "it's", b"a", None, (1,), {1: [2]}, set(), frozenset({1}), range(1, 9, 2), {1: 2}.keys()),
        *(deque([1]), Counter("a"), Decimal("1.5"), Fraction(1, 3), datetime.date(2020, 1, 2), KeyError("a")),
    ],
    ids=repr,
)
def test_a_common_value_is_shown_as_python_shows_it(value):
    assert show(value) == repr(value)


def test_an_object_is_shown_by_what_it_has_stored():
    class Dog:
        def __init__(self):
            self.name = "Rex"

    assert show([Dog(), Dog, len, json]) == "[Dog(name='Rex'), <class Dog>, <function len>, <module json>]"


@pytest.mark.parametrize(
    ("word", "candidate", "is_near"),
    [
        *[(word, "total", True) for word in ("totl", "toatl", "Total", "totall", "tital")],
        ("firstName", "first_name", True),
        ("lst", "list", True),
        ("tup", "tmp", False),
        ("day", "days", False),
        ("x", "y", False),
        ("total2", "total1", False),
        ("minimum", "maximum", False),
    ],
)
def test_only_a_typo_counts_as_near(word, candidate, is_near):
    assert nearest(word, [candidate]) == (candidate if is_near else "")


TEXTS = st.text(st.characters(exclude_categories=()), max_size=5).flatmap(
    lambda text: st.sampled_from([text, text * 500, "[{" * 400])
)
VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | TEXTS | st.just(20_000).map(lambda bits: 1 << bits),
    lambda items: (
        st.lists(items, max_size=30)
        | st.dictionaries(TEXTS, items, max_size=30)
        | st.dictionaries(TEXTS, items).map(lambda names: SimpleNamespace(**names))
    ),
    max_leaves=40,
)
FAILURES = [
    "A[B]",
    "A + B",
    "A.B",
    "A(B)",
    "[x for x, y in A]",
    "B_",
    "A < B < A",
    "f'{A:{B}d}'",
    "f(" + "A, " * 40 + ")",
]


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    places = Places()
    places.folder = str(tmp_path_factory.mktemp("work"))
    return places


@pytest.mark.slow
@given(VALUES, VALUES, st.sampled_from(FAILURES), st.sampled_from([1, 120]))
def test_a_snapshot_always_fits_in_a_report(places, first, second, failure, name_length):
    parameters = ", ".join(f"p{number}=0" for number in range(30))
    code = f"def f(A, B, n, {parameters}):\n    if n: f(A, B, n - 1)\n    {failure}\n    raise ValueError(A)"
    code = code.replace("A", "ä" * name_length).replace("B", "b" * name_length)
    path, names = f"{places.folder}/main.py", {}
    with open(path, "w", encoding="utf-8") as file:
        file.write(code)
    exec(compile(code, path, "exec"), names)
    with pytest.raises(Exception) as caught:  # noqa: PT011 (any at all)
        names["f"](first, second, 9)
    frames = [("main.py", 1, "f")] * 100
    report = {"kind": "Raised", "type": "", "message": "", "frames": frames}
    line = to_json(report | {"snapshot": capture(caught.value, places)})
    (decoded,) = Reader().feed(f"{line}\n".encode())
    assert len(decoded.snapshot.variables) == 5
    assert decoded.snapshot.source
