import turtle


def bunting(pen, colours):
    pass


bunting(turtle.Turtle(), ["red", "gold", "blue"])
