saved = 0
full = False
while not full:
    coins = int(input("How many coins? "))
    saved += coins
    print(f"Saved: {saved}")
    if saved >= 100:
        full = True
        print("The bank is full!")
