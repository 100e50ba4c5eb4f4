def longest_streak(steps, goal):
    best = 0
    length = 0
    for walked in steps:
        if walked >= goal:
            length += 1
        else:
            length = 0
        if length > best:
            best = length
    return best
