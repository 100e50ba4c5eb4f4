def tile(pen, sides, length):
    drawn = 0
    while drawn < sides:
        pen.forward(length)
        pen.left(360 / sides)
        drawn += 1
