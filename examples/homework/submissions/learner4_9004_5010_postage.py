g = int(input("Weight in grams: "))
if g <= 20:
    print("85 cents")
elif g <= 100:
    print("160 cents")
else:
    print("275 cents")
