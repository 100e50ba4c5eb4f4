menu = {}
with open("menu.txt") as file:
    for line in file:
        words = line.split()
        menu[words[0]] = int(words[1])

sold = []
total = 0
while True:
    item = input("Item? ")
    if item == "done":
        break
    elif item in menu:
        sold.append(item)
        total += menu[item]
    else:
        print(f"Sorry, we have no {item}.")
print(f"Total: {total}")

with open("receipt.txt", "w") as file:
    for item in sold:
        file.write(f"{item} {menu[item]}\n")
    file.write(f"Total: {total}\n")
