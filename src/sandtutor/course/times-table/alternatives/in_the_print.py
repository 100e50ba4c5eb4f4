number = int(input("Which table? "))
for times in range(1, 11):
    print(f"{times} x {number} = {times * number}")
