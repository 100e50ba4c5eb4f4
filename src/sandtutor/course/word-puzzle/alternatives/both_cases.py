def hide_vowels(text):
    puzzle = ""
    for letter in text:
        if letter not in "aeiouAEIOU":
            puzzle = puzzle + letter
        else:
            puzzle = puzzle + "*"
    return puzzle
