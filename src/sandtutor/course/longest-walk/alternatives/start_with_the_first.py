def longest(walks):
    best = walks[0]
    for walk in walks:
        if sum(walk[1]) > sum(best[1]):
            best = walk
    return (best[0], sum(best[1]))
