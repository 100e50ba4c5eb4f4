def tile(pen, sides, length):
    for side in range(sides):
        pen.forward(length)
        pen.left(360 / sides)
