import turtle

steps = int(input("How many steps? "))
pen = turtle.Turtle()
for step in range(steps):
    pen.goto(30 * step, 20 * (step + 1))
    pen.goto(30 * (step + 1), 20 * (step + 1))
