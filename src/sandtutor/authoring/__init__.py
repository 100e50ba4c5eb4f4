"""Tools for writing exercises, behind `sandtutor exercise new`, `verify`, `import` and `generate`.

scaffold.py        writes a new exercise's folder
verify.py          checks an exercise by running its solution and its starter
verify_assignment.py  adds up an assignment's parts, and finds files that could be mixed up
handout.py         collects what `exercise start` gives a learner
gaps.py            finds wrong edits of the solution that the tests let through
cheats.py          finds tests that a cheat can pass; cheat_programs.py has the cheats' source
importing/         makes an exercise from an nbgrader or Otter notebook
generating/        has a language model draft an exercise, and tests the draft
"""
