def initials(title):
    result = ""
    for word in title.split():
        result = result + word[0] + "."
    return result
