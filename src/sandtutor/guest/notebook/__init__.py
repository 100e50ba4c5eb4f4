"""Runs notebooks with IPython. Only a sandbox that is to run one imports IPython.

In this package a "cell" is a notebook's code cell.
"""

# A prelude that sets this name has the notebook run only as far as the tests ask. See `stepping`.
STEPPER = "sandtutor_cells"
