w = int(input("Weight in grams: "))
if w > 100:
    cents = 275
elif w > 20:
    cents = 160
else:
    cents = 85
print(cents, "cents")
