def longest_streak(steps, goal):
    runs = [0]
    for walked in steps:
        if walked >= goal:
            runs[-1] += 1
        else:
            runs.append(0)
    return max(runs)
