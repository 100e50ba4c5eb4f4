def initials(title):
    return "".join(w[0].upper() + "." for w in title.split())
