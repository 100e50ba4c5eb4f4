"""The fork server, and the lockdown that each of its children applies to itself.

Start with lockdown.py, which has the trust map. This package is loaded under a top-level name in a clean
interpreter, and uses only the standard library, because every cell inherits what it imports. For the same
reason it imports `_socket` and `_signal` in place of their larger wrappers.
"""
