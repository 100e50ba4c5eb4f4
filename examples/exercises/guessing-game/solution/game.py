import random

secret = random.randint(1, 100)
count = 0
while True:
    guess = int(input("Your guess: "))
    count += 1
    if guess == secret:
        break
    print("Too low" if guess < secret else "Too high")
print(f"Correct, in {count} guesses")
