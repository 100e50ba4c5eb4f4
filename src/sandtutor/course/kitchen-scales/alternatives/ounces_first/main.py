import kitchen

pounds = int(input("Pounds? "))
ounces = int(input("Ounces? "))
print("That is", kitchen.to_grams(pounds, ounces), "grams.")
