"""Observes a program for the tutor, without changing what the program does.

`exception_snapshot` captures the variables and the failing expression when an exception is raised.
`tracer` records the program's steps as it runs, and `recorder` its frames and objects for the stepper.
The other modules serve these three.
"""
