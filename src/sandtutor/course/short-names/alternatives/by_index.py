def shorten(phrase):
    words = phrase.split()
    letters = ""
    for index in range(0, len(words)):
        letters = letters + words[index][0].upper()
    return letters
