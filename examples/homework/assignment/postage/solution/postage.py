grams = int(input("Weight in grams: "))
if grams <= 20:
    price = 85
elif grams <= 100:
    price = 160
else:
    price = 275
print(price, "cents")
