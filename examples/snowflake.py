"""Draws a snowflake with turtle. To get the picture: sandtutor run examples/snowflake.py --out pictures"""

import turtle


def edge(pen, length, depth):
    if depth == 0:
        pen.forward(length)
        return
    for turn in (60, -120, 60, 0):
        edge(pen, length / 3, depth - 1)
        pen.left(turn)


turtle.bgcolor("midnight blue")
pen = turtle.Turtle()
pen.color("white", "sky blue")
pen.begin_fill()
for _ in range(3):
    edge(pen, 270, 3)
    pen.right(120)
pen.end_fill()
turtle.done()
