def weight(box):
    if not isinstance(box, list):
        return box
    total = 0
    for thing in box:
        total = total + weight(thing)
    return total
