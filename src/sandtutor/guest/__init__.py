"""All the code that runs inside a cell. `program` is the entry point.

It is loaded there as a top-level package, and uses only the standard library.

Nothing here is a security boundary. It shares a process with the learner's code, which can change all of it,
so the host trusts its reports only until that code starts.
"""
