saved = 0
while saved < 100:
    coins = int(input("How many coins? "))
    saved = saved + coins
    print("Saved:", saved)
print("The bank is full!")
