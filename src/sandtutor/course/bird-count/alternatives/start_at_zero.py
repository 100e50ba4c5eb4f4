def tally(birds):
    counts = {}
    for bird in birds:
        if bird not in counts:
            counts[bird] = 0
        counts[bird] = counts[bird] + 1
    return counts
