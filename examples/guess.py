import random

secret = random.randint(1, 20)
while (guess := int(input("Guess my number, from 1 to 20: "))) != secret:
    print("Higher!" if guess < secret else "Lower!")
print("That's it!")
