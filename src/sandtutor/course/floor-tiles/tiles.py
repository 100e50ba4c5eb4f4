import turtle


def tile(pen, sides, length):
    pass


tile(turtle.Turtle(), 6, 50)
