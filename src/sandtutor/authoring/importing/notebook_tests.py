"""Runs a teacher's test cells against a learner's notebook. `sandtutor exercise import` copied it here.

The test cells run in another sandbox than the learner's code, which therefore cannot decide an assertion.
Before each test cell, the learner's notebook is run as far as that cell's place in it.
"""

import builtins
import contextlib
import io
import re
import sys
import traceback
import unittest
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any

_FILE = "<test cell>"
_MAX_SHOWN = 300
# numpy 2 shows its own booleans in this way, and a saved output may be from either version.
_NUMPY_BOOLEAN = re.compile(r"\bnp\.(True|False)_")


class NotebookGlobals(dict[str, Any]):
    """A test cell's globals. A name that no test cell has set is looked up in the learner's notebook.

    Built-ins, imports, and the teacher's own functions and constants are never taken from there. If
    `writes_back`, a value that a test cell assigns to one of the notebook's variables is set there too: at
    once if a function of the solution reads it, and otherwise when the cell ends.
    """

    def __init__(self, notebook: "Notebook", *, writes_back: bool) -> None:
        super().__init__(__name__="__main__", __builtins__=vars(builtins))
        self.update(assertEqual=unittest.TestCase().assertEqual, display=print)
        self._notebook = notebook
        self._learner = notebook.learner
        self._shared = notebook.read_by_answers if writes_back else set()
        self._made: dict[str, Any] = {}

    def __missing__(self, name: str) -> Any:
        notebook = self._notebook
        if name.startswith("__") or (name in vars(builtins) and name not in notebook.all_names):
            raise KeyError(name)
        if code := notebook.imports.get(name) or notebook.definitions.get(name):
            if name not in self:
                raise KeyError(name)
            if name not in self._made:
                exec(code, self, ChainMap(self._made, self))
            return self._made[name]
        if name in notebook.starred and name not in notebook.learners_names:
            return notebook.starred[name]
        if name in notebook.tests_names:  # The test cell that defines it did not get so far.
            raise KeyError(name)
        try:
            return getattr(self._learner, name)
        except AttributeError:
            raise KeyError(name) from None

    def __setitem__(self, name: str, value: Any) -> None:
        if name in self._shared:
            setattr(self._learner, name, value)
            self._made[name] = value
        else:
            super().__setitem__(name, value)

    def write_back(self) -> None:
        """Move the notebook's variables that the test cell has assigned into the notebook."""
        for name in self._notebook.learners_names.intersection(super().keys()):
            self._made[name] = self.pop(name)
            setattr(self._learner, name, self._made[name])

    def __delitem__(self, name: str) -> None:
        if super().__contains__(name):
            super().__delitem__(name)
        else:
            delattr(self._learner, name)

    def __contains__(self, name: object) -> bool:
        return name in self.keys()

    def keys(self) -> Any:
        return {*super().keys(), *dir(self._learner)}

    def get(self, name: str, default: Any = None, /) -> Any:
        try:
            return self[name]
        except KeyError:
            return default


class Notebook:
    """The learner's notebook, and the teacher's test cells in their order.

    `learner` is the notebook as a module. `given` has, by cell id, the code that runs in place of the
    learner's copy of that cell. `order` has the ids of the teacher's code cells, to place a test whose cell
    the learner has deleted. The other arguments say which names come from the learner, and which from the
    tests.
    """

    def __init__(
        self,
        learner: Any,
        *,
        learners_names: Sequence[str] = (),
        read_by_answers: Sequence[str] = (),
        tests_names: Sequence[str] = (),
        imports: dict[str, str] | None = None,
        definitions: dict[str, str] | None = None,
        given: dict[str, str] | None = None,
        order: Sequence[str] = (),
        before_each: str = "",
    ) -> None:
        self.learner, self.learners_names = learner, set(learners_names)
        self.read_by_answers, self.tests_names = set(read_by_answers), set(tests_names)
        self.imports, self.definitions = imports or {}, definitions or {}
        self.starred: dict[str, Any] = {}
        exec(self.imports.get("*", ""), self.starred)
        self.all_names = {*learners_names, *self.imports}
        self._given, self._order, self._before_each = given or {}, list(order), before_each
        self._names = NotebookGlobals(self, writes_back=True)
        self._cells: dict[str, tuple[str, Callable[[], object]]] = {}
        self._done = 0

    def add_statements(self, name: str, place: str, *steps: str, may_score: bool = False) -> None:
        """Add an nbgrader test cell. It fails if it raises, or writes to standard error."""

        def run() -> object:
            with contextlib.redirect_stderr(io.StringIO()) as errors:
                try:
                    _execute(steps[0], self._names)
                    value = eval(steps[1], self._names) if may_score else None
                finally:
                    self._names.write_back()
            if errors.getvalue():
                raise AssertionError(f"This was written to standard error: {_short(errors.getvalue())}")
            return value

        self._cells[name] = place, run

    def add_doctest(self, name: str, place: str, *steps: str, output: str = "", message: str = "") -> None:
        """Add an Otter doctest. Its last statement must show `output`, and the others nothing."""

        def run() -> None:
            names = NotebookGlobals(self, writes_back=False)
            with _with_message(message):
                for at, step in enumerate(steps, 1):
                    with contextlib.redirect_stdout(io.StringIO()) as screen:
                        _execute(step, names, "single")
                    _compare(step, screen.getvalue(), output if at == len(steps) else "")

        self._cells[name] = place, run

    def add_function(self, name: str, place: str, code: str, *, message: str = "") -> None:
        """Add an Otter test function. Its parameters get the notebook's variables of the same names."""

        def run() -> None:
            names, own = NotebookGlobals(self, writes_back=False), {"__name__": "__main__"}
            exec(code, own)
            function: Any = next(value for key, value in own.items() if not key.startswith("__"))
            wanted = function.__code__.co_varnames[: function.__code__.co_argcount]
            with _with_message(message), _with_assert_line(code):
                function(**{one: names if one == "env" else names.get(one) for one in wanted})

        self._cells[name] = place, run

    def test(self, *names: str) -> None:
        """Run these test cells. A failure raises."""
        for name in names:
            self._run(name)

    def score(self, name: str, points: float, set_score: Callable[[float], object]) -> None:
        """Run a test cell with partial credit: its last value, if that is a number, is its score."""
        set_score(0)
        value = self._run(name)
        try:
            earned = min(max(0.0, float(repr(value))), points)
        except ValueError:
            earned = points
        set_score(earned)
        if earned < points:
            raise AssertionError(f"This test gave {earned:g} of its {points:g} points.")

    def _run(self, name: str) -> object:
        """Run a test cell. Earlier ones that have not run yet are run first, for their side effects."""
        stepper, names = self.learner.sandtutor_cells, list(self._cells)
        if stepper is None:  # The learner handed in a plain program, which has run to its end.
            stepper = SimpleNamespace()
        if not self._done:
            stepper.given, stepper.before_each = self._given, self._before_each
        at = names.index(name)
        earlier, self._done = names[self._done : at], at + 1
        for one in earlier:
            run = self._go_to(stepper, one)
            stepper.is_replaying = True
            with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()), self._as_main():
                run()
            stepper.is_replaying = False
        run = self._go_to(stepper, name)
        with self._as_main():
            return run()

    def _go_to(self, stepper: Any, name: str) -> Callable[[], object]:
        """Run the learner's notebook up to this test cell's place, and return the cell's function."""
        place, run = self._cells[name]
        stepper.place = self._order[self._order.index(place) :] if place in self._order else [place]
        return run

    @contextlib.contextmanager
    def _as_main(self) -> Iterator[None]:
        """Make the notebook `__main__`, so that `mock.patch("__main__.squares")` works as in Jupyter."""
        usual, sys.modules["__main__"] = sys.modules["__main__"], self.learner
        try:
            yield
        finally:
            sys.modules["__main__"] = usual


def _execute(code: str, names: NotebookGlobals, mode: str = "exec") -> None:
    with _with_assert_line(code):
        exec(compile(code, _FILE, mode), names)


@contextlib.contextmanager
def _with_assert_line(code: str) -> Iterator[None]:
    """If an `assert` in this code fails without a message, use its source line as the message."""
    try:
        yield
    except AssertionError as error:
        *_, (frame, line) = traceback.walk_tb(error.__traceback__)
        lines = code.split("\n")
        if error.args or frame.f_code.co_filename not in (_FILE, "<string>") or line > len(lines):
            raise
        if not lines[line - 1].lstrip().startswith("assert"):
            raise
        raise AssertionError(f"This did not hold: `{_short(lines[line - 1])}`.") from None


@contextlib.contextmanager
def _with_message(message: str) -> Iterator[None]:
    """Put the teacher's message before that of a failed assertion."""
    try:
        yield
    except AssertionError as error:
        if not message:
            raise
        raise AssertionError(f"{message}\n{error}") from None


def _compare(code: str, shown: str, wanted: str) -> None:
    """Raise unless the output is as wanted. As in doctest, 1 and 0 may stand for True and False."""
    shown, wanted = (_NUMPY_BOOLEAN.sub(r"\1", one.removesuffix("\n")) for one in (shown, wanted))
    if shown != wanted and (shown, wanted) not in (("True", "1"), ("False", "0")):
        shown, wanted = _short(shown) or "nothing", _short(wanted) or "nothing"
        raise AssertionError(f"`{_short(code)}` should show {wanted}, but showed {shown}.")


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _MAX_SHOWN else text[: _MAX_SHOWN - 1] + "…"
