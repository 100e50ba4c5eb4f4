"""Observes a program for the tutor, without changing what the program does.

`exception_snapshot` captures the variables and the failing expression when an exception is raised.
`tracer` records the program's steps as it runs. The other modules serve these two.
"""
