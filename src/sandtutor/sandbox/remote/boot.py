"""The script that starts an agent or a build: `boot.py MODULE [ARGS]` calls that module's `main`.

It skips `sandtutor/__init__.py`, whose imports would double the time that a start takes.
"""

import os
import sys
from importlib import import_module
from types import ModuleType

if __name__ == "__main__":
    package = sys.modules["sandtutor"] = ModuleType("sandtutor")
    package.__path__ = [os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))]
    import_module(f"sandtutor.sandbox.{sys.argv[1]}").main(*sys.argv[2:])
