grams = int(input("Weight in grams: "))
cost = 275
if grams <= 100:
    cost = 160
if grams <= 20:
    cost = 85
print(f"{cost} cents")
