"""Ordinary programs, by name, that must behave in every sandbox as they do in plain Python."""

import sys

AS_IN_PLAIN_PYTHON = {
    "several files": {
        "main.py": "import helper\nfrom shapes.circle import area\nprint(helper.NAME, area(2), __name__)",
        "helper.py": "NAME = __name__",
        "shapes/__init__.py": "",
        "shapes/circle.py": "from . import __name__ as package\ndef area(r): return package, 3 * r * r",
        "broken_and_unused.py": "def (",
    },
    "a file named like one of ours": {
        "main.py": "import guest, forkserver",
        "guest.py": "print(1)",
        "forkserver.py": "",
    },
    "a file named like a loaded module": {
        "main.py": "import random, warnings; print(random.MINE, warnings.MINE); 1 / 0"
        * (sys.version_info < (3, 13)),
        "random.py": "MINE = 1",
        "warnings.py": "MINE = 2",
    },
    "data beside the program": {
        "main.py": "from pathlib import Path\nprint((Path(__file__).parent / 'data/é.txt').read_text())",
        "data/é.txt": "naïve",
    },
    "files and folders": """
import os, shutil, pathlib, glob
os.makedirs("a/b"); pathlib.Path("a/b/c.txt").write_text("hi")
shutil.copy("a/b/c.txt", "d.txt"); shutil.copy2("d.txt", "e.txt"); shutil.copytree("a", "f")
shutil.move("e.txt", "a/g.txt"); os.replace("d.txt", "h.txt"); shutil.rmtree("f"); pathlib.Path("h.txt").touch()
pathlib.Path("new.txt").touch(); shutil.disk_usage(".")
print(sorted(glob.glob("**/*.txt", recursive=True)))
""",
    "tempfile": """
import tempfile, os
with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile("w+") as named:
    open(os.path.join(folder, "x"), "w").close(); named.write("a"); named.seek(0); print(named.read())
with tempfile.TemporaryFile() as file: print(file.write(b"abc"))
""",
    "threads": """
import threading, time, concurrent.futures
with concurrent.futures.ThreadPoolExecutor(32) as pool: print(sum(pool.map(lambda n: time.sleep(.01) or n, range(99))))
for _ in range(300): (short := threading.Thread()).start(); short.join()
threading.Thread(target=lambda: time.sleep(0.05) or print("after the end")).start()
""",
    "asyncio": """
import asyncio
async def main(): print(await asyncio.gather(asyncio.sleep(0.01, 1), asyncio.to_thread(abs, -2)))
asyncio.run(main())
""",
    "sqlite3": """
import sqlite3
for mode in ("delete", "wal"):
    db = sqlite3.connect(mode + ".db"); db.execute("pragma journal_mode=" + mode)
    db.execute("create table t (n)"); db.executemany("insert into t values (?)", [(1,), (2,)]); db.commit()
    db.execute("vacuum"); db.close()
    db = sqlite3.connect(mode + ".db"); print(db.execute("select sum(n) from t").fetchone()); db.close()
""",
    "the standard library": """
import csv, dataclasses, datetime, decimal, hashlib, json, logging, lzma, mimetypes, pickle, platform, secrets
import statistics, time, uuid, zipfile, zoneinfo
@dataclasses.dataclass
class Point: x: int
print(pickle.loads(pickle.dumps(Point(1))), hashlib.sha256(b"").hexdigest(), mimetypes.guess_type("a.png"))
print(len(str(uuid.uuid4())), platform.system(), time.tzname, "é".encode("cp1252"), lzma.compress(b"")[:3])
logging.warning("careful")
""",
    "unittest": """
import unittest, io
class Test(unittest.TestCase):
    def test_it(self): self.assertEqual(1, 1)
print(unittest.main(exit=False, testRunner=unittest.TextTestRunner(io.StringIO())).result.testsRun)
""",
    "the end of a program": """
import atexit
class Pet:
    def __del__(self): print("bye", NAME)
NAME, pet = "Rex", Pet()
atexit.register(print, "at exit")
print("no newline", end="")
""",
    "an alarm": "import signal, time\nsignal.signal(signal.SIGALRM, lambda *_: exit(4))\n"
    "signal.setitimer(signal.ITIMER_REAL, 0.01); time.sleep(5)",
    "a signal to itself": "import signal; signal.raise_signal(signal.SIGTERM)",
    "exit()": "print(1); exit()",
    "sys.exit()": "import sys; sys.exit()",
    "sys.exit(3)": "import sys; sys.exit(3)",
    "sys.exit(256)": "import sys; sys.exit(256)",
    "sys.exit(-1)": "import sys; sys.exit(-1)",
    "sys.exit with words": "import sys; sys.exit('no such file')",
    "os._exit": "import os; print(1, flush=True); os._exit(7)",
    "a traceback": "def f(items):\n    return items[3]\nprint('before')\nf([1])",
    "a chained traceback": "try:\n    int('x')\nexcept ValueError as error:\n    raise KeyError(1) from error",
    "a traceback through another file": {
        "main.py": "import other\nother.f()",
        "other.py": "def f():\n    1 / 0",
    },
    "a near-miss name": "total = 1\nprint(totl)",
    "a syntax error": "print('never')\nif True\n    pass",
    "a late syntax error": "print('never')\nreturn 1",
    "a syntax error in another file": {"main.py": "print(1)\nimport other", "other.py": "def ("},
    "a syntax warning": "print(1 is 1)",
    "its own excepthook": "import sys\nsys.excepthook = lambda *_: print('caught')\n1 / 0",
    "endless recursion": "def f(n):\n    return f(n + 1)\nf(0)",
    "recursion nearly to the limit": "import sys\ndef f(n): return n and f(n - 1)\nprint(f(995), sys.getrecursionlimit())",
    "deep recursion": "import sys; sys.setrecursionlimit(10**6)\ndef f(n): return n and 1 + f(n - 1)\nprint(f(200_000))",
    "input": "print(input('a? '), input(), repr(__import__('sys').stdin.read()))",
    "input by descriptor": "print(open(0).read())",
    "a caught EOFError": "import traceback\ntry:\n    while True: input()\nexcept EOFError:\n    traceback.print_exc()",
    "arguments": "import argparse; p = argparse.ArgumentParser(); p.add_argument('-n'); print(p.parse_args(), p.prog)",
    "a stack, printed": "import traceback, logging\ndef f(): traceback.print_stack()\nf(); logging.warning('a', stack_info=True)",
    "input misused": "input('a', 'b')",
    "many optional questions": "def ask():\n    try: return input()\n    except EOFError: return 0\n"
    + "print(ask())\n" * 20,
    "C output": "import os; print('a', flush=True); os.write(1, b'b\\n'); os.write(2, b'c\\n')",
}
