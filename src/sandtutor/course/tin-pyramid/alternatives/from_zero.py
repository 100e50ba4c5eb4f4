def tins(layers):
    total = 0
    for layer in range(0, layers):
        side = layer + 1
        total = total + side * side
    return total
