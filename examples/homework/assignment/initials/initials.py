def initials(title):
    pass
