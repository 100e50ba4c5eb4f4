"""The script that starts a fork server.

It loads `guest` and `forkserver` as top-level packages, so that `sandtutor/__init__.py` and all that it
imports stay out of every cell.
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
