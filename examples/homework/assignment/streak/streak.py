def longest_streak(steps, goal):
    pass
