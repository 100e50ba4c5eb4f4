length = int(input("How many minutes? "))
hours = length // 60
minutes = length - hours * 60
print(f"{hours} h {minutes} min")
