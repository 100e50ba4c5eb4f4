done = False
while not done:
    typed = input("How many tickets? ")
    try:
        count = int(typed)
        done = True
    except ValueError:
        print("Please type a whole number.")
print("To pay:", count * 8)
