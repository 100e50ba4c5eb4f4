def tree(pen, length, levels):
    if levels == 0:
        return
    pen.forward(length)
    for angle in [30, -30]:
        pen.left(angle)
        tree(pen, length * 0.7, levels - 1)
        pen.right(angle)
    pen.backward(length)
