"""The two ends of a check: the learner's cell, and the cell that runs pytest."""
