def initials(title):
    firsts = []
    for word in title.split():
        firsts.append(word[0].upper())
    return ".".join(firsts) + "."
