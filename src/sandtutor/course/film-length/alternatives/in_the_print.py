typed = input("How many minutes? ")
length = int(typed)
print(f"{length // 60} h {length % 60} min")
