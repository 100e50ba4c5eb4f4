"""`die_with_parent.py HOST COMMAND...` runs the command so that the kernel kills it when HOST dies."""

import ctypes
import os
import sys

_SET_DEATH_SIGNAL, _KILL = 1, 9

if __name__ == "__main__":
    host, *command = sys.argv[1:]
    if ctypes.CDLL(None).prctl(_SET_DEATH_SIGNAL, ctypes.c_long(_KILL)) == 0 and os.getppid() == int(host):
        os.execv(command[0], command)
