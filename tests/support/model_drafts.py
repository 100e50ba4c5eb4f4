"""What a model replies when it drafts an exercise well. Tests change one part at a time."""

TASK = "Write a function that is given a list of marks, and returns how many of them are 50 or more."
SOLUTION = """\
def passes(marks):
    count = 0
    for mark in marks:
        if mark >= 50:
            count += 1
    return count
"""
SECOND = "```python\ndef passes(marks):\n    return len([one for one in marks if one > 49.5])\n```"
CALLS = [
    "passes([70, 20])",
    "passes([])",
    "passes([90, 80, 60])",
    "passes([10])",
    "passes([20, 99, 75])",
    "passes([1, 2])",
]


def draft(title="Count the passes", task=TASK, solution=SOLUTION, calls=CALLS):
    """Return the reply, in the format that `exercise generate` asks for."""
    calls = "\n".join(calls)
    return f"TITLE: {title}\nTASK: {task}\nSOLUTION:\n```python\n{solution}```\nCALLS:\n```python\n{calls}\n```\n"
