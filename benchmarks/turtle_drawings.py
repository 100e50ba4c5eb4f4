"""Compares turtle's drawings here with those of real turtle and Tk. Exits with 1 if a target is missed.

Takes a clone of github.com/AllenDowney/ThinkPython2. The real side needs Xvfb, xauth and a Python with Tk,
and runs inside bubblewrap, with no network and no writable file of this machine.
"""

import argparse
import json
import string
import subprocess
import sys
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

from measure import Table

from sandtutor import Runner
from sandtutor.result import Drawing

LEAST_ALIKE = 10
IMPORTED = ("polygon", "letters", "Point1", "Point1_soln", "Circle")
PEN = "import turtle\nfrom polygon import *\nimport letters\nbob = turtle.Turtle()\n"
LETTERS = f"for name in {string.ascii_lowercase!r}:\n    getattr(letters, 'draw_' + name)(bob, 9)\n"
# Calls of the book's functions, beside its scripts.
CALLS = {
    "square": PEN + "square(bob, 120)",
    "heptagon": PEN + "polygon(bob, 7, 70)",
    "arc": PEN + "arc(bob, 90, -250)",
    "alphabet": PEN + LETTERS,
}
# Programs of our own, for what the book does not use.
OTHERS = {
    "fills, dots and stamps": "color('navy', 'gold'); width(4); begin_fill(); circle(60, 200); end_fill()\n"
    "pu(); fd(30); dot(12, 'red'); shape('turtle'); shapesize(2, 3); tilt(20); stamp(); colormode(255)\n"
    "pencolor(1, 2, 3); pd(); speed(0); circle(-25, steps=5)",
    "undo, clear and clone": "for n in range(99): fd(n); lt(71)\nfor n in range(75): undo()\n"
    "a = clone(); a.color('red'); a.fd(40); b = Turtle(); b.bk(50); b.clear(); b.lt(9); b.fd(20)\n"
    "pu(); undo(); circle(9); undo(); fd(5)",
    "logo mode and timers": "mode('logo'); tracer(0); ontimer(lambda: (fd(50), rt(30), fd(9), update()), 5)",
}
# It runs a program, and prints each line and polygon on Tk's canvas, apart from the turtles.
REAL = """
import json, sys, time, turtle
turtle.TurtleScreenBase._delay = turtle.TurtleScreenBase.mainloop = lambda *_: None
exec(compile(sys.stdin.read(), "main.py", "exec"), {"__name__": "__main__"})
screen, found = turtle.Screen(), []
canvas = screen.getcanvas()
time.sleep(0.05)
canvas.update()
own = {one.turtle._item for one in screen.turtles()}
for item in canvas.find_all():
    if item not in own and canvas.type(item) in ("line", "polygon") and canvas.itemcget(item, "fill"):
        colour = "#" + bytes(part >> 8 for part in canvas.winfo_rgb(canvas.itemcget(item, "fill"))).hex()
        found.append([canvas.type(item), canvas.coords(item), colour, float(canvas.itemcget(item, "width"))])
print(json.dumps(found))
"""
Piece = tuple[object, ...]


def pieces(kind: str, points: list[float], colour: str | None, size: float) -> list[Piece]:
    """Each straight piece of a stroke, to a hundredth of a pixel. A dot is a piece of no length."""
    rounded = [round(100 * at) for at in points]
    path = list(zip(rounded[::2], rounded[1::2], strict=True))
    ends = [pair for pair in pairwise(path + path[:1] * (kind == "polygon")) if pair[0] != pair[1]]
    return [(kind, *pair, colour, size) for pair in ends or [(path[0], path[0])]]


def ours(drawing: Drawing) -> Counter[Piece]:
    found: Counter[Piece] = Counter()
    for one in drawing.strokes:
        if one.kind in ("line", "dot", "polygon"):
            kind = "line" if one.kind == "dot" else one.kind
            found.update(pieces(kind, list(one.points), one.fill or one.colour, one.size))
    return found


def real(code: str, folder: Path) -> Counter[Piece]:
    readable = ["/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives", sys.base_prefix]
    command = [
        "bwrap",
        "--unshare-all",
        "--die-with-parent",
        "--new-session",
        "--cap-drop",
        "ALL",
        "--clearenv",
    ]
    command += ["--setenv", "PATH", "/usr/bin:/bin", "--dev", "/dev", "--tmpfs", "/tmp"]
    command += [word for path in readable for word in ("--ro-bind-try", path, path)]
    command += ["--ro-bind", str(folder), "/book", "--chdir", "/book", "--"]
    command += ["xvfb-run", "-s", "-screen 0 1600x800x24", str(Path(sys.executable).resolve()), "-c", REAL]
    done = subprocess.run(command, input=code, capture_output=True, text=True, timeout=600, check=False)
    if done.returncode:
        sys.exit(f"Real turtle could not run:\n{done.stdout}{done.stderr}")
    found: Counter[Piece] = Counter()
    for kind, coords, colour, size in json.loads(done.stdout.splitlines()[-1]):
        coords[1::2] = [-y for y in coords[1::2]]
        found.update(pieces(kind, coords, colour, size))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--backend", default="auto")
    options = parser.parse_args()
    folder = (options.clone / "code").resolve()
    files = {path.name: path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.py"))}
    scripts = {name: code for name, code in files.items() if "import turtle" in code}
    modules = {f"{name}.py": files[f"{name}.py"] for name in IMPORTED}
    others = {name: f"from turtle import *\n{code}\ndone()" for name, code in OTHERS.items()}
    passed, alike = set(), set()
    with Runner(backend=options.backend) as runner:
        table = Table(runner.run("").isolation.layers)
        for name, code in (scripts | CALLS | others).items():
            began = time.perf_counter()
            result = runner.run({"main.py": code} | modules)
            milliseconds = 1000 * (time.perf_counter() - began)
            drawn, wanted = ours(result.drawing) if result.drawing else Counter(), real(code, folder)
            passed |= {name} if result.status == "passed" else set()
            alike |= {name} if wanted and drawn == wanted else set()
            figure = f"{(drawn & wanted).total()} of {wanted.total()} lines, {(drawn - wanted).total()} extra"
            table.row(f"{name} ({result.status}, {milliseconds:.0f} ms)", figure, "all", met=drawn == wanted)
    print()
    ran, of_the_book = len(passed & scripts.keys()), len(alike - others.keys())
    table.row("the book's programs that run", f"{ran} of {len(scripts)}", "all", met=0 < ran == len(scripts))
    table.row(
        "its drawings that agree", str(of_the_book), f"{LEAST_ALIKE} or more", met=of_the_book >= LEAST_ALIKE
    )
    table.finish()


if __name__ == "__main__":
    main()
