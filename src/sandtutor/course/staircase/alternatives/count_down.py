import turtle

steps = int(input("How many steps? "))
pen = turtle.Turtle()
while steps > 0:
    pen.left(90)
    pen.forward(20)
    pen.right(90)
    pen.forward(30)
    steps -= 1
