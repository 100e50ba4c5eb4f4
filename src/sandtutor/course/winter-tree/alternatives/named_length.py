def tree(pen, length, levels):
    if levels < 1:
        return
    shorter = length * 0.7
    pen.forward(length)
    pen.left(30)
    tree(pen, shorter, levels - 1)
    pen.right(30)
    pen.right(30)
    tree(pen, shorter, levels - 1)
    pen.left(30)
    pen.forward(-length)
