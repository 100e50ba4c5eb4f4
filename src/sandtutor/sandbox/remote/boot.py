"""The script that an agent or a build starts with: `boot.py MODULE [ARGS]` calls that module's `main`.

The package is entered without `sandtutor/__init__.py`, whose imports would double the time of a start.
"""

import os
import sys
from importlib import import_module
from types import ModuleType

if __name__ == "__main__":
    package = sys.modules["sandtutor"] = ModuleType("sandtutor")
    package.__path__ = [os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))]
    import_module(f"sandtutor.sandbox.{sys.argv[1]}").main(*sys.argv[2:])
