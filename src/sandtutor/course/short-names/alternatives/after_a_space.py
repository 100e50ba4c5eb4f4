def shorten(phrase):
    letters = ""
    before = " "
    for letter in phrase:
        if before == " " and letter != " ":
            letters += letter.upper()
        before = letter
    return letters
