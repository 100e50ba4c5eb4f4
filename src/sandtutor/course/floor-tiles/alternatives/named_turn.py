def tile(pen, sides, length):
    turn = 360 / sides
    for side in range(sides):
        pen.forward(length)
        pen.left(turn)
