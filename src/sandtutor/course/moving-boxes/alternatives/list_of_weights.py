def weight(box):
    weights = []
    for thing in box:
        if isinstance(thing, list):
            weights.append(weight(thing))
        else:
            weights.append(thing)
    return sum(weights)
