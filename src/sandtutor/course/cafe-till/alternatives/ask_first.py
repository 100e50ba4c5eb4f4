menu = {}
with open("menu.txt") as file:
    for line in file:
        name, price = line.split()
        menu[name] = int(price)

receipt = ""
total = 0
item = input("Item? ")
while item != "done":
    if item not in menu:
        print(f"Sorry, we have no {item}.")
    else:
        receipt += f"{item} {menu[item]}\n"
        total = total + menu[item]
    item = input("Item? ")
print("Total:", total)

with open("receipt.txt", "w") as file:
    file.write(receipt)
    file.write(f"Total: {total}\n")
