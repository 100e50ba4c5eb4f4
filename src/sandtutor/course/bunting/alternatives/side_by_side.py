def bunting(pen, colours):
    for colour in colours:
        pen.color(colour)
        pen.begin_fill()
        pen.forward(40)
        pen.right(120)
        pen.forward(40)
        pen.right(120)
        pen.forward(40)
        pen.right(120)
        pen.end_fill()
        pen.penup()
        pen.forward(50)
        pen.pendown()
