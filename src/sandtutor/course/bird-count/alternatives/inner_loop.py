def tally(birds):
    counts = {}
    for bird in birds:
        seen = 0
        for other in birds:
            if other == bird:
                seen += 1
        counts[bird] = seen
    return counts
