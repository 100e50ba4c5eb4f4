def hide_vowels(text):
    puzzle = ""
    for letter in text:
        shown = letter
        if letter in "aeiou" or letter in "AEIOU":
            shown = "*"
        puzzle += shown
    return puzzle
