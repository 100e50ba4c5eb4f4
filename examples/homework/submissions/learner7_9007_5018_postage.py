grams = int(input("Weight in grams: "))
price = 275
if grams <= 100:
    price = 160
if grams <= 20:
    price = 85
print(f"{price} cents")
