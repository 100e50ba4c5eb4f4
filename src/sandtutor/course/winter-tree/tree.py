import turtle


def tree(pen, length, levels):
    pass


pen = turtle.Turtle()
pen.left(90)
tree(pen, 80, 6)
