def save_list(items, filename):
    text = ""
    number = 0
    for item in items:
        number += 1
        text += f"{number}. {item}\n"
    with open(filename, "w") as file:
        file.write(text)
