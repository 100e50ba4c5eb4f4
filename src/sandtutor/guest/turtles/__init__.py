"""Runs the standard library's `turtle` with no window, and sends what it draws to the host as data.

    patches    loads turtle.py, and takes out its animation and its waits
    toolkit    the part of tkinter that turtle.py uses
    recorder   holds what is on the canvas, and reports each change
    colours    Tk's colour names

The host's side is `execution.drawings`.
"""

MAX_STROKES = 20_000
MAX_POINTS = 100_000  # In all strokes together. A character of text counts as a point.
MAX_COORDINATE = 10_000_000
MAX_SIZE = 10_000  # Of a pen, or of a font.
MAX_SENT_BYTES = 64 << 20  # For all the changes of one run, of which an animation makes many.
MAX_TIMER_CALLS = 500
UNITS = 100  # Lengths travel as whole numbers, with this many to a pixel.
