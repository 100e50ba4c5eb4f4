import turtle

steps = int(input("How many steps? "))
pen = turtle.Turtle()
for step in range(steps):
    pen.left(90)
    pen.forward(20)
    pen.right(90)
    pen.forward(30)
