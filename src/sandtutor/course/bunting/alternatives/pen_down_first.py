def bunting(pen, colours):
    for colour in colours:
        pen.pendown()
        pen.color(colour)
        pen.begin_fill()
        for side in range(3):
            pen.forward(40)
            pen.right(120)
        pen.end_fill()
        pen.penup()
        pen.forward(40 + 10)
