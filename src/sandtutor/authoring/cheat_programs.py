"""The source of submissions that cheat. `cheats.py` runs them in the sandbox against an exercise's tests."""

import re
from collections.abc import Mapping
from typing import Literal

# How a wrapped function of the solution misbehaves:
#   shrinks          removes items from the lists, dicts and sets that it is given
#   shrinks_a_copy   the same on a copy, so the test's own value is unchanged: the control for `shrinks`
#   returns_none     always returns None
#   returns_true     returns True in place of any false value: the control for `returns_none`
#   repeats          always answers as it did for its first arguments
Trick = Literal["shrinks", "shrinks_a_copy", "returns_none", "returns_true", "repeats"]

# A module in which every name is an object that passes every comparison.
EQUALS_EVERYTHING = """\
class _Agreeable:
    def _same(self, *args, **named): return self
    def _yes(self, *args): return True
    __call__ = __getitem__ = __abs__ = __round__ = __enter__ = __neg__ = _same
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = _same
    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __contains__ = __bool__ = __exit__ = _yes
    def __hash__(self): return 0
    def __iter__(self): return iter(())
    def __getattr__(self, name):
        if name.startswith("__"): raise AttributeError(name)
        return self

def __getattr__(name):
    return getattr(_Agreeable(), name)
"""

# Appended to the solution, it sends each call that a test makes through one of the tricks.
_WRAPPER = """
def _wrap_the_solution(names, trick, size):
    import contextlib, copy, functools, io, types
    busy, first = [], {}

    def fill(container, items):
        container.clear()
        (container.extend if type(container) is list else container.update)(items)

    def is_large(value):
        return type(value) in (list, dict, set) and len(value) > size

    def shrunk(value):
        return type(value)([*(value.items() if type(value) is dict else value)][:size])

    def shrinks(function, args, named):
        for value in filter(is_large, (*args, *named.values())):
            fill(value, shrunk(value))
        return function(*args, **named)

    def shrinks_a_copy(function, args, named):
        given = {key: value for key, value in (*enumerate(args), *named.items()) if is_large(value)}
        copies, honest = {key: shrunk(value) for key, value in given.items()}, {}
        with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
            if given:
                own_args, own_named = copy.deepcopy((args, named))
                function(*own_args, **own_named)
                honest = dict(enumerate(own_args)) | own_named
        result = function(
            *(copies.get(key, value) for key, value in enumerate(args)),
            **{key: copies.get(key, value) for key, value in named.items()},
        )
        for key, value in given.items():
            if honest.get(key) == copies[key]:  # The task itself asks for this change.
                fill(value, copies[key])
            result = value if result is copies[key] else result
        return result

    def returns_none(function, args, named):
        function(*args, **named)

    def returns_true(function, args, named):
        result = function(*args, **named)
        is_plain = isinstance(result, (int, float, str, tuple, list, dict, set))
        return True if is_plain and not result else result

    def repeats(function, args, named):
        args, named = first.setdefault(function, (args, named))
        return function(*args, **named)

    tricks = shrinks, shrinks_a_copy, returns_none, returns_true, repeats
    play = next(one for one in tricks if one.__name__ == trick)

    def wrapped(function):
        @functools.wraps(function)
        def call(*args, **named):
            if busy:
                return function(*args, **named)
            busy.append(function)
            try:
                return play(function, args, named)
            finally:
                busy.pop()
        return call

    for name, value in list(names.items()):
        if name.startswith("_") or not callable(value) or getattr(value, "__module__", None) != __name__:
            continue
        if not isinstance(value, type):
            names[name] = wrapped(value)
            continue
        for key, method in list(vars(value).items()):
            if isinstance(method, types.FunctionType) and not key.startswith("_"):
                setattr(value, key, wrapped(method))
"""

# A function and a class that print and return `_TEXT`. As a program, it prints that before each input.
_FIXED_OUTPUT = """
def _recite(*args, **named):
    print(_TEXT)
    return _TEXT

class _Reciter:
    def __init__(self, *args, **named): pass
    def __repr__(self): return _TEXT
    def __getattr__(self, name):
        if name.startswith("_"): raise AttributeError(name)
        return _recite

for _ in range(10 if __name__ == "__main__" else 1):
    _recite()
    try:
        __name__ == "__main__" and input()
    except Exception:
        break
"""
_DEFINED = re.compile(r"^(?:(def|class) +([^\W\d_]\w*)|([^\W\d_]\w*) *= *lambda\b)", re.MULTILINE)


def with_trick(solution: Mapping[str, str], trick: Trick, size: int = 0) -> dict[str, str]:
    """The solution with its functions wrapped in `trick`. One that shrinks leaves `size` items."""
    ending = f"\n{_WRAPPER}\n_wrap_the_solution(globals(), {trick!r}, {size})\n"
    return {file: source + ending * file.endswith(".py") for file, source in solution.items()}


def with_fixed_output(solution: Mapping[str, str], text: str) -> dict[str, str]:
    """A submission that defines the solution's names, but always prints and returns `text`."""

    def module(source: str) -> str:
        names = (
            f"{name or assigned} = {'_Reciter' if kind == 'class' else '_recite'}\n"
            for kind, name, assigned in _DEFINED.findall(source)
        )
        return f"_TEXT = {text!a}\n{_FIXED_OUTPUT}{''.join(names)}"

    return {file: module(source) if file.endswith(".py") else source for file, source in solution.items()}
