def weight(box):
    total = 0
    for thing in box:
        if isinstance(thing, list):
            total += weight(thing)
        else:
            total += thing
    return total
