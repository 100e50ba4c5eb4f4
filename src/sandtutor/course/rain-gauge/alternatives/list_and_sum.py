def total_rain(filename):
    amounts = []
    with open(filename) as file:
        for line in file:
            amounts.append(int(line.split()[-1]))
    return sum(amounts)
