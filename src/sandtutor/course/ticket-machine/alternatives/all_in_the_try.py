while True:
    try:
        count = int(input("How many tickets? "))
        price = count * 8
        print(f"To pay: {price}")
        break
    except ValueError:
        print("Please type a whole number.")
