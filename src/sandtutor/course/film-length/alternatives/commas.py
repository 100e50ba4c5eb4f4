typed = input("How many minutes? ")
hours = int(typed) // 60
minutes = int(typed) % 60
print(hours, "h", minutes, "min")
