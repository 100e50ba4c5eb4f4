grams = int(input("Weight in grams: "))
