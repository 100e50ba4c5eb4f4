def tally(birds):
    counts = {}
    for bird in birds:
        counts[bird] = 0
    for bird in birds:
        counts[bird] += 1
    return counts
