def initials(title):
    result = ""
    for word in title.upper().split():
        result = result + word[0] + "."
    return result
