"""Markers that a case writes to standard output, so that the host can tell prompts and typing from the rest.

Each `input()` writes PROMPT, the prompt, TYPED, the typed line, and END. CALL separates what the import
printed from what the call printed.
"""

PROMPT, TYPED, END, CALL = (f"\0{code}" for code in "\1\2\3\4")
