weight = int(input("Weight in grams: "))
if weight <= 20:
    print("85 cents")
elif weight <= 100:
    print("160 cents")
else:
    print("275 cents")
