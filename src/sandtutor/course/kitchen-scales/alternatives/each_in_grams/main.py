import kitchen

pounds = int(input("Pounds? "))
ounces = int(input("Ounces? "))
print(f"That is {kitchen.to_grams(pounds, ounces)} grams.")
