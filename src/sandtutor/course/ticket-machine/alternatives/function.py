def ask():
    while True:
        try:
            return int(input("How many tickets? "))
        except ValueError:
            print("Please type a whole number.")


price = ask() * 8
print(f"To pay: {price}")
