"""Reads Jupyter notebooks as text. Their Python is never parsed here: that happens in the sandbox.

A notebook is submitted as a script, in which a comment line starts each code cell. So whatever quotes, stores
or edits a learner's source treats a notebook like any other file. In this package a "cell" is a notebook's
cell.
"""
