def longest(walks):
    best = ("", 0)
    for name, stages in walks:
        total = 0
        for stage in stages:
            total += stage
        if total > best[1]:
            best = (name, total)
    return best
