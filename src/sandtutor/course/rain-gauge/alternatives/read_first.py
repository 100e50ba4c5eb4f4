def total_rain(filename):
    lines = []
    with open(filename) as file:
        for line in file:
            lines.append(line.strip())
    total = 0
    for line in lines:
        words = line.split()
        total += int(words[1])
    return total
