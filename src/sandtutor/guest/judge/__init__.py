"""The code that runs inside the cells of a check. The host's side is the package sandtutor.judge.

In the learner's cell:

    cases            runs `[[case]]` tests; `answer` flattens a value, and `output_markers` tag prompts
    learner          the learner's end of the bridge, for test files
    workspace        imports and runs the learner's files, and resets them between tests
    library_state    decides whether the cell is clean enough for another case
    process_state    repeats a test's patches here, and collects warnings and logs for it
    whole_programs   runs the program from start to end for a test
    missing_modules  reports imports that fail
    recording        records a test's calls of the solution, for the tutor's experiments

The cell that runs pytest is in tester/.
"""

DOCTEST_SUFFIX = ".doctest"  # Ends the name of a starter's copy, whose docstrings are run as tests.
# The requests of a test that count as its calls of the learner's code. Both cells and the host number them.
CALL_VERBS = ("call", "run", "reload", "execute")
IN_SETUP = "setup"  # The only word of a case's answer, if its `setup` raised.
