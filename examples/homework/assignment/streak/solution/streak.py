def longest_streak(steps, goal):
    longest = 0
    current = 0
    for count in steps:
        if count >= goal:
            current += 1
            longest = max(longest, current)
        else:
            current = 0
    return longest
