"""Makes this Python answer a program as the host's version does, so that the back end changes no score.

syntax     refuses what the host's Python cannot parse, and evaluates annotations as early
names      hides what the library has gained since, and finds what it has lost
behaviour  functions that gave other results
messages   errors that had other words
"""
