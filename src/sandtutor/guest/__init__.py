"""All code that runs inside a cell. It is loaded as a top-level package and uses the standard library alone.

Nothing here is a guard. It shares a process with the learner's code, which can change all of it, so the
host believes what it says only until that code starts.
"""
