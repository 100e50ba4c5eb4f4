import turtle

steps = int(input("How many steps? "))
pen = turtle.Turtle()
pen.left(90)
for step in range(steps):
    pen.forward(20)
    pen.right(90)
    pen.forward(30)
    pen.left(90)
