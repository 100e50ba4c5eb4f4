import turtle

steps = int(input("How many steps? "))
pen = turtle.Turtle()
pen.forward(30)
