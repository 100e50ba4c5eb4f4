"""Observes a program for the tutor, without changing what the program does.

`exception_snapshot` captures the variables and the failing expression when an exception is raised.
`tracer` records the program's steps as it runs, and `recorder` its frames and objects for the stepper.
The other modules serve these three.
"""

# The host needs these too, and has no use for the tracers themselves.
MAX_TRACED_STEPS = 200
MAX_RECORDED_STEPS = 5000
MAX_RECORDED_OUTPUT = 2000  # Characters in one step.
