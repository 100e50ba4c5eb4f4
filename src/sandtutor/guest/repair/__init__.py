"""Proposes small edits to a wrong program, and runs the edited copies, in a cell of its own.

The host judges what each copy did: this cell is never told what a test expects. Start at `serving`.
General edits come from `edits`, and those that right answers suggest from `guided`.
"""
