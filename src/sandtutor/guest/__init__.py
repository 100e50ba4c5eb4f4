"""All the code that runs inside a cell. `program` is the entry point.

It is loaded there as a top-level package, and uses only the standard library.

    program, loading, ending   receive a job, compile it, run it, and report how it ended
    channel, console           the streams to the host, and the program's `input()`
    modules                    names of modules, which the host needs too
    screening/                 the static checks
    judge/, bridge/            run an exercise's tests; carry calls between the tests' cell and the learner's
    tracing/, repair/          record variables and steps; propose and try edits
    stuck/                     proves that a running loop can never end
    advice/                    reads the source for sure mistakes and clumsy code
    syntax_tree/               the AST wrapper and the scope analysis that those share with screening
    turtles/                   runs the standard turtle module on a canvas that records
    notebook/                  runs notebooks in IPython

The other modules adapt Python to the sandbox, or note what it refuses.

Nothing here is a security boundary. It shares a process with the learner's code, which can change all of it,
so the host trusts its reports only until that code starts.
"""
