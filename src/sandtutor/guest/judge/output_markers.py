"""What a case writes into standard output, so that the host can tell prompts and typing from the rest."""

PROMPT, TYPED, END, CALL = (f"\0{code}" for code in "\1\2\3\4")
