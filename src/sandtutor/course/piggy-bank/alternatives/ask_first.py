saved = int(input("How many coins? "))
print(f"Saved: {saved}")
while saved < 100:
    typed = input("How many coins? ")
    saved += int(typed)
    print(f"Saved: {saved}")
print("The bank is full!")
