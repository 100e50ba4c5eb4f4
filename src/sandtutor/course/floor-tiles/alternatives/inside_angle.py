def tile(pen, sides, length):
    inside = (sides - 2) * 180 / sides
    for side in range(sides):
        pen.forward(length)
        pen.left(180 - inside)
