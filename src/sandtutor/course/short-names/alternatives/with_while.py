def shorten(phrase):
    words = phrase.upper().split()
    letters = ""
    index = 0
    while index < len(words):
        word = words[index]
        letters += word[0]
        index += 1
    return letters
