"""`tether.py HOST COMMAND...` becomes the command, which the kernel then kills when the host dies."""

import ctypes
import os
import sys

_SET_DEATH_SIGNAL, _KILL = 1, 9

if __name__ == "__main__":
    host, *command = sys.argv[1:]
    if ctypes.CDLL(None).prctl(_SET_DEATH_SIGNAL, ctypes.c_long(_KILL)) == 0 and os.getppid() == int(host):
        os.execv(command[0], command)
