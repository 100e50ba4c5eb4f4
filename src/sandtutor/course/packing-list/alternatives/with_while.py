def save_list(items, filename):
    with open(filename, "w") as file:
        number = 1
        while number <= len(items):
            item = items[number - 1]
            file.write(f"{number}. {item}")
            file.write("\n")
            number += 1
