"""`die_with_parent.py HOST COMMAND...` runs the command so that the kernel kills it when HOST dies."""

import ctypes
import os
import sys

_PR_SET_PDEATHSIG, _SIGKILL = 1, 9

if __name__ == "__main__":
    host, *command = sys.argv[1:]
    if ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_long(_SIGKILL)) == 0 and os.getppid() == int(host):
        os.execv(command[0], command)
