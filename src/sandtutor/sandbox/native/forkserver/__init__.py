"""The fork server, and the lockdown that each of its children applies to itself.

It is loaded as a top-level package in a clean interpreter, and uses the standard library alone: whatever
it imports, every cell inherits.

Who trusts whom:

    host         trusted. Holds the jobs, watches each cell, and decides every Result.
    fork server  trusted. Never sees a job, an output or the host's environment.
    cell         trusted until it has reported its lockdown and loaded its job; hostile from then on.
"""
