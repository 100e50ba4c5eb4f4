def total_rain(filename):
    total = 0
    with open(filename) as file:
        for line in file:
            day, rain = line.strip().split()
            total = total + int(rain)
    return total
