"""A small assignment of three programs and a part that is marked by hand, with answers to it."""

from tests.support.exercises import write

DOUBLE = "def double(n):\n    return 2 * n\n"
HALF = "def half(n):\n    return n / 2\n"
SIGN = "def sign(n):\n    return (n > 0) - (n < 0)\n"
ANSWERS = {"double.py": DOUBLE, "half.py": HALF, "sign.py": SIGN}
CASES = {
    "double": {"double(1)": "2", "double(0)": "0", "double(-3)": "-6"},
    "half": {"half(4)": "2", "half(5)": "2.5"},
    "sign": {"sign(9)": "1", "sign(0)": "0", "sign(-9)": "-1", "sign(-0.5)": "-1"},
}
MANIFEST = """format = 1
title = "Homework 1"

[[part]]
exercise = "double"
points = 10

[[part]]
exercise = "half"
points = 6

[[part]]
exercise = "sign"
"""
STYLE = '\n[[part]]\nname = "Style"\npoints = 5\n'


def write_assignment(folder, *, by_hand=False, shared=None):
    """Write the assignment, worth 20 points or 25. Each last case is hidden.

    With `shared`, every part asks for a file of that name.
    """
    files = {"assignment.toml": MANIFEST + STYLE * by_hand}
    for part, cases in CASES.items():
        name = shared or f"{part}.py"
        tables = "".join(f'[[case]]\ncall = "{call}"\nreturns = "{value}"\n' for call, value in cases.items())
        files[f"{part}/exercise.toml"] = (
            f'format = 1\ntitle = "The {part}"\nfiles = ["{name}"]\n{tables}hidden = true\n'
        )
        files[f"{part}/{name}"] = f"def {part}(n):\n    pass\n"
        files[f"{part}/solution/{name}"] = ANSWERS[f"{part}.py"]
    return write(folder, files)
