"""Makes this Python answer a program as the host's version does, so that the back end changes no score.

syntax     refuses what the host's Python cannot parse, and evaluates annotations when it would
names      hides library names that are newer than the host, and lists those that only the host has
behaviour  restores the results that some functions gave in older versions
messages   restores the wording that errors had in older versions
"""
