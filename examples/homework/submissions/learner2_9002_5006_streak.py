def longest_streak(steps, goal):
    best = 0
    days = 0
    for walked in steps:
        if walked > goal:
            days += 1
        else:
            days = 0
        if days > best:
            best = days
    return best
