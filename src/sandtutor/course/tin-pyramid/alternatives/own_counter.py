def tins(layers):
    total = 0
    side = layers
    for turn in range(0, layers):
        total += side * side
        side -= 1
    return total
