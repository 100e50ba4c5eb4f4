"""The script that a fork server starts with.

Both packages load under top-level names, so that `sandtutor/__init__.py` and what it imports stay out.
"""

import gc
import sys

if __name__ == "__main__":
    gc.disable()  # Until all is loaded.
    standard, native = sys.path[:], __file__.rsplit("/", 1)[0]
    sys.path += [native, native.rsplit("/", 2)[0]]
    guest, start = (__import__(name, fromlist=["_"]) for name in ("guest.program", "forkserver.start"))
    sys.path[:] = standard
    start.main(guest.GuestProgram)
