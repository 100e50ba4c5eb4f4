def tree(pen, length, levels):
    if levels > 0:
        pen.forward(length)
        pen.right(30)
        tree(pen, 0.7 * length, levels - 1)
        pen.left(60)
        tree(pen, 0.7 * length, levels - 1)
        pen.right(30)
        pen.backward(length)
