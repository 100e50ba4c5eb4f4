"""The two ends of a check: the learner's cell, and the cell that runs pytest."""

DOCTEST_SUFFIX = ".doctest"  # Ends the name of a starter's copy, whose docstrings are run as tests.
