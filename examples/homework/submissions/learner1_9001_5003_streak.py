def longest_streak(steps, goal):
    best = run = 0
    for day in steps:
        run = run + 1 if day >= goal else 0
        best = max(best, run)
    return best
