def hide_vowels(text):
    puzzle = ""
    for letter in text:
        small = letter.lower()
        if small == "a" or small == "e" or small == "i" or small == "o" or small == "u":
            puzzle += "*"
        else:
            puzzle += letter
    return puzzle
