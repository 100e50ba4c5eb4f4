def tree(pen, length, levels):
    if levels == 0:
        return
    pen.forward(length)
    pen.left(30)
    tree(pen, length * 0.7, levels - 1)
    pen.right(60)
    tree(pen, length * 0.7, levels - 1)
    pen.left(30)
    pen.backward(length)
