def initials(title):
    short = ""
    for word in title.upper().split():
        short = short + word[0] + "."
    return short
