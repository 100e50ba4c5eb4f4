def initials(title):
    letters = []
    for word in title.split():
        letters.append(word[0].upper())
    return ".".join(letters) + "."
