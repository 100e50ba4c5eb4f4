menu = {}
with open("menu.txt") as file:
    for line in file:
        words = line.strip().split()
        menu[words[0]] = int(words[1])

total = 0
with open("receipt.txt", "w") as receipt:
    item = ""
    while item != "done":
        item = input("Item? ")
        if item == "done":
            receipt.write(f"Total: {total}\n")
        elif item in menu:
            receipt.write(f"{item} {menu[item]}\n")
            total += menu[item]
        else:
            print(f"Sorry, we have no {item}.")
print(f"Total: {total}")
