def save_list(items, filename):
    with open(filename, "w") as file:
        for index in range(0, len(items)):
            file.write(f"{index + 1}. {items[index]}\n")
