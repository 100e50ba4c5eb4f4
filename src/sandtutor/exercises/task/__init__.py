"""Reads an exercise's task, which is Markdown with formulas and some HTML.

comments  removes the teacher's comments and hidden elements, as the exercise is loaded
tree      parses the task into elements from an allowlist, with `formulas` for its TeX
links     decides which of the exercise's files a link may hand to a learner
"""
