def flag(pen, colour):
    pen.color(colour)
    pen.begin_fill()
    for side in range(3):
        pen.forward(40)
        pen.right(120)
    pen.end_fill()


def bunting(pen, colours):
    for colour in colours:
        flag(pen, colour)
        pen.penup()
        pen.forward(50)
        pen.pendown()
