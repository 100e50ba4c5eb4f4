"""The cell for experiments. It proposes small edits and tries them, and is never told what is expected."""
