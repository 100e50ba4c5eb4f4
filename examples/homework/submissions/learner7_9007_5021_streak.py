def longest_streak(steps, goal):
    best = row = 0
    for day in steps:
        row = row + 1 if day >= goal else 0
        best = max(best, row)
    return best
