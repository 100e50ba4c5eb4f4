def tins(layers):
    if layers == 0:
        return 0
    total = 0
    for side in range(1, layers + 1):
        layer = side * side
        total = total + layer
    return total
